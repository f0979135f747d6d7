# SCAN, translation and users' data sets are one experiment on different corpora.

job = study.making("results/runs/{experiment}/{folder}/run.json")


rule train_seq2seq:
    """One model, in PyTorch or OpenNMT. Long jobs start early, so that cores finish together."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    priority: 1
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB


job = study.making("results/runs/{experiment}/fertility/{folder}/run.json")


rule train_fertility:
    """The length model that all generators of one split and seed share."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB


job = study.making("results/runs/{experiment}/{folder}/decoded/{name}.json")


rule decode:
    """Both test sets under each stop rule, at one beam width."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    group:
        "evaluate"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB


job = study.making("results/runs/{experiment}/{folder}/scores/outputs-{name}.json")


rule score_outputs:
    """Exact match or BLEU, lengths and kinds of error."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    group:
        "evaluate"
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB


job = study.making("results/runs/{experiment}/{folder}/scores/states-{name}.json")


rule score_states:
    """The length manifold, the length attractor and principal components."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB
