# From a corpus to its length splits. These go first, so that bad data stops a run at once.

job = study.making("results/data/downloads/{name}")


rule download_corpus:
    """Europarl, checked against its checksum."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    priority: 2
    localrule: True
    shell:
        JOB


job = study.making("results/data/scan/tasks.txt")


rule write_scan:
    """All of SCAN in its official format."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    localrule: True
    params:
        code=study.study.jobs[job.output].code(),
    shell:
        JOB


job = study.making("results/data/{experiment}/{folder}/corpus.json")


rule prepare_corpus:
    """Read or generate, sample and tokenise."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    priority: 2
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB


job = study.making("results/data/{experiment}/{folder}/split.json")


rule split_corpus:
    """Short examples to train on, long ones to test on."""
    input:
        job.input,
    output:
        job.output,
    log:
        job.log,
    benchmark:
        job.benchmark
    priority: 2
    threads: job.threads
    resources:
        **job.resources,
    shell:
        JOB
