# From a grammar or a corpus to what models learn. These go first, so that bad data stops a study at once.

DATA = "results/data/{experiment}/{folder}"
DATA_LOG = "results/logs/data/{experiment}/{folder}"


rule download_corpus:
    """Europarl, checked against its checksum."""
    output:
        corpus=corpora.EUROPARL_FILE,
    log:
        "results/logs/data/download.log",
    priority: 2
    localrule: True
    params:
        url=corpora.EUROPARL_URL,
        sha256=corpora.EUROPARL_SHA256,
    shell:
        "exec {sys.executable:q} -m eoslab.job download_corpus --url {params.url:q} --sha256 {params.sha256}"
        " --output {output.corpus:q} --log {log:q}"


rule write_scan:
    """All of SCAN in its official format."""
    output:
        tasks="results/data/scan/tasks.txt",
    log:
        "results/logs/data/scan/tasks.log",
    localrule: True
    shell:
        "exec {sys.executable:q} -m eoslab.job write_scan --output {output.tasks:q} --log {log:q}"


rule sample_dyck:
    """Training, validation and test strings for one depth and seed."""
    output:
        strings=f"{DATA}/strings.safetensors",
    log:
        f"{DATA_LOG}/strings.log",
    benchmark:
        f"{DATA_LOG}/strings.benchmark.tsv"
    resources:
        **launch.resources,
    params:
        spec=lambda w: study.folder(w).spec.text(),
    shell:
        "exec {sys.executable:q} -m eoslab.job sample_dyck --spec {params.spec:q}"
        " --output {output.strings:q} --log {log:q}"


rule prepare_corpus:
    """Read or generate, sample and tokenise. The files' checksums are in the folder's name."""
    input:
        files=ancient(lambda w: study.folder(w).source.files),
        valid_files=ancient(lambda w: study.folder(w).source.valid_files),
        test_files=ancient(lambda w: study.folder(w).source.test_files),
    output:
        summary=f"{DATA}/corpus.json",
        parts=[f"{DATA}/{part}.jsonl" for part in ("pairs", "valid", "test")],
    log:
        f"{DATA_LOG}/corpus.log",
    benchmark:
        f"{DATA_LOG}/corpus.benchmark.tsv"
    wildcard_constraints:
        folder="corpus-[^/]+",
    priority: 2
    resources:
        **launch.resources,
    params:
        corpus=lambda w: study.folder(w).spec.text(),
        flags=launch.flags,
    shell:
        "exec {sys.executable:q} -m eoslab.job prepare_corpus --corpus {params.corpus:q}"
        " --files {input.files:q} --valid-files {input.valid_files:q} --test-files {input.test_files:q}"
        " --output {output.summary:q} --log {log:q} {params.flags}"


rule split_corpus:
    """Short examples to train on, long ones to test on."""
    input:
        corpus=lambda w: study.folder(w).corpus.marker,
        parts=lambda w: study.folder(w).corpus.files[1:],
    output:
        summary=f"{DATA}/split.json",
        parts=[f"{DATA}/{part}.jsonl" for part in ("train", "valid", "id", "ood")],
    log:
        f"{DATA_LOG}/split.log",
    benchmark:
        f"{DATA_LOG}/split.benchmark.tsv"
    wildcard_constraints:
        folder="split-[^/]+",
    priority: 2
    resources:
        **launch.resources,
    params:
        spec=lambda w: study.folder(w).spec.text(),
        setting=lambda w: study.folder(w).setting,
    shell:
        "exec {sys.executable:q} -m eoslab.job split_corpus --spec {params.spec:q} --corpus {input.corpus:q}"
        " --setting {params.setting:q} --output {output.summary:q} --log {log:q}"
