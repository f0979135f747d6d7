# Dyck-(k, m): sample, train, score.

job = study.making("results/data/dyck/{folder}/strings.safetensors")


rule sample_dyck:
    """Training, validation and test strings for one depth and seed."""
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


job = study.making("results/runs/dyck/{folder}/run.json")


rule train_dyck:
    """One language model."""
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


job = study.making("results/runs/dyck/{folder}/scores/{name}.json")


rule score_dyck:
    """Closing accuracy, perplexity, the probe and the length manifold."""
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
