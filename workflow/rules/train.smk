# Trained runs are costly, so these rules guard them. A folder's name covers its spec and data, so their
# age says nothing (`ancient`). Snakemake does not delete a run before its job (`update`), and the job leaves
# a finished run alone unless it was forced. Only the checkpoint is undeclared, so that it outlives a kill.
# Leave these rules' commands as they are: after any edit, a dry run lists every stored run as to be trained.

RUN = "results/runs/{experiment}/{folder}"
RUN_LOG = "results/logs/runs/{experiment}/{folder}"
LENGTH_MODEL = "results/runs/{experiment}/fertility/{folder}"
LENGTH_MODEL_LOG = "results/logs/runs/{experiment}/fertility/{folder}"


rule write_spec:
    """All the settings of one run, frozen in its folder. A cohort reads them there, and any other training
    job writes them itself."""
    output:
        spec="results/runs/{experiment}/{group,(fertility/)?}{folder}/spec.json",
    localrule: True
    params:
        spec=lambda w: folder(w).spec.text(),
    shell:
        "printf '%s\\n' {params.spec:q} > {output.spec:q}"


rule train_seq2seq:
    """One model of any kind. Long jobs start early, so that cores finish together."""
    input:
        split=ancient(lambda w: folder(w).data.marker),
    output:
        weights=update(f"{RUN}/weights.safetensors"),
        record=update(f"{RUN}/run.json"),
    log:
        f"{RUN_LOG}/run.log",
    wildcard_constraints:
        experiment="(?!dyck/)[^/]+",
    priority: 1
    threads: launch.resources.threads
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: folder(w).spec.text(),
        flags=launch.options.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job train_seq2seq --spec {params.spec:q} --split {input.split:q}"
        " --weights {output.weights:q} --log {log:q} {params.flags}"


ruleorder: reuse_weights > fine_tune > train_seq2seq > train_dyck


rule fine_tune:
    """A model with `init_from`. Its job trains it again only if the weights that it starts from have changed."""
    input:
        original=lambda w: folder(w).start.weights,
        record=lambda w: folder(w).start.marker,
        split=ancient(lambda w: folder(w).data.marker),
    output:
        weights=update(f"{RUN}/weights.safetensors"),
        record=update(f"{RUN}/run.json"),
    log:
        f"{RUN_LOG}/run.log",
    wildcard_constraints:
        folder=launch.lookup.pattern_of(study.fine_tuning()),
    priority: 1
    threads: launch.resources.threads
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: folder(w).spec.text(),
        flags=launch.options.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job fine_tune --spec {params.spec:q} --split {input.split:q}"
        " --original {input.original:q} --weights {output.weights:q} --log {log:q} {params.flags}"


rule reuse_weights:
    """A model with `weights_of` or an intervention, which trains nothing."""
    input:
        original=lambda w: folder(w).original.weights,
        split=ancient(lambda w: folder(w).data.marker),
    output:
        weights=f"{RUN}/weights.safetensors",
        record=f"{RUN}/run.json",
    log:
        f"{RUN_LOG}/run.log",
    wildcard_constraints:
        folder=launch.lookup.pattern_of(study.reusing()),
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: folder(w).spec.text(),
        flags=launch.options.of_reuse,
    shell:
        "exec {sys.executable:q} -m eoslab.job reuse_weights --spec {params.spec:q} --split {input.split:q}"
        " --original {input.original:q} --weights {output.weights:q} --log {log:q} {params.flags}"


rule cohorts:
    """A target: train the study's small Transformers and LSTMs, many at a time on one GPU.

    It finishes runs as `train_seq2seq` would, which then has nothing to do for them.
    """
    input:
        specs=lambda _: [folder.spec_file for folder in study.for_cohorts()],
        splits=lambda _: [folder.data.marker for folder in study.for_cohorts()],
    log:
        "results/logs/cohorts.log",
    resources:
        **launch.resources.of_cohorts,
    params:
        flags=launch.options.of_cohorts,
    shell:
        "exec {sys.executable:q} -m eoslab.job cohorts --specs {input.specs:q} --splits {input.splits:q}"
        " --log {log:q} {params.flags}"


rule train_fertility:
    """The length model that all runs of one split and seed share."""
    input:
        split=ancient(lambda w: folder(w).data.marker),
    output:
        weights=update(f"{LENGTH_MODEL}/weights.safetensors"),
        record=update(f"{LENGTH_MODEL}/run.json"),
    log:
        f"{LENGTH_MODEL_LOG}/run.log",
    resources:
        **launch.resources.of_job,
    params:
        spec=lambda w: folder(w).spec.text(),
        flags=launch.options.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job train_fertility --spec {params.spec:q} --split {input.split:q}"
        " --weights {output.weights:q} --log {log:q} {params.flags}"
