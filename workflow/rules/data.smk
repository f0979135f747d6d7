# From a grammar or a corpus to what models learn. These go first, so that bad data stops a study at once.

DATA = "results/data/{experiment}/{folder}"
DATA_LOG = "results/logs/data/{experiment}/{folder}"


rule prepare_corpus:
    """Read or generate, sample and tokenise. The files' checksums are in the folder's name."""
    input:
        files=ancient(lambda w: find.corpus(w).source.files),
        valid_files=ancient(lambda w: find.corpus(w).source.valid_files),
        test_files=ancient(lambda w: find.corpus(w).source.test_files),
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
        **launch.resources.of_job,
    params:
        corpus=lambda w: find.folder(w).spec.text(),
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job prepare_corpus --corpus {params.corpus:q}"
        " --files {input.files:q} --valid-files {input.valid_files:q} --test-files {input.test_files:q}"
        " --output {output.summary:q} --log {log:q} {params.flags}"


rule split_corpus:
    """Short examples to train on, long ones to test on."""
    input:
        corpus=lambda w: find.split(w).corpus.marker,
        parts=lambda w: find.split(w).corpus.parts,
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
        **launch.resources.of_job,
    params:
        spec=lambda w: find.folder(w).spec.text(),
        setting=lambda w: find.split(w).setting,
        flags=launch.flags.of_split,
    shell:
        "exec {sys.executable:q} -m eoslab.job split_corpus --spec {params.spec:q} --corpus {input.corpus:q}"
        " --setting {params.setting:q} --output {output.summary:q} --log {log:q} {params.flags}"
