# The Dyck language model, from its strings to its scores. train.smk says how a trained run is guarded.


rule sample_dyck:
    """The training and validation strings of one depth and seed, or its test strings."""
    output:
        strings=f"{DATA}/strings.safetensors",
    log:
        f"{DATA_LOG}/strings.log",
    benchmark:
        f"{DATA_LOG}/strings.benchmark.tsv"
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: find.folder(w).spec.text(),
    shell:
        "exec {sys.executable:q} -m eoslab.job sample_dyck --spec {params.spec:q}"
        " --output {output.strings:q} --log {log:q}"


rule train_dyck:
    """One language model."""
    input:
        strings=ancient(lambda w: find.dyck_run(w).data.marker),
    output:
        weights=update(f"{RUN}/weights.safetensors"),
        record=update(f"{RUN}/run.json"),
    log:
        f"{RUN_LOG}/run.log",
    benchmark:
        f"{RUN_LOG}/run.benchmark.tsv"
    wildcard_constraints:
        experiment="dyck",
    threads: launch.resources.threads
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: find.folder(w).spec.text(),
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job train_dyck --spec {params.spec:q} --strings {input.strings:q}"
        " --weights {output.weights:q} --log {log:q} {params.flags}"


rule score_dyck:
    """Closing accuracy, perplexity, the probe and the length manifold."""
    input:
        weights=f"{RUN}/weights.safetensors",
        record=f"{RUN}/run.json",
        strings=lambda w: find.dyck_run(w).data.marker,
        tests=lambda w: find.dyck_run(w).tests.marker,
    output:
        scores=f"{RUN}/scores/{{result,dyck-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    resources:
        **launch.resources.of_job,
    params:
        data=lambda w: find.dyck_run(w).asked.data.text(),
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_dyck --weights {input.weights:q} --data {params.data:q}"
        " --strings {input.strings:q} {input.tests:q} --output {output.scores:q} --log {log:q} {params.flags}"
