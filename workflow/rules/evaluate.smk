# From a trained run to its scores. Each result's name holds a hash of its settings and code.
# One file stands here for each input job. The targets ask for its others, once and not for each run.


rule decode:
    """The test sets under each stop rule, at one beam width."""
    input:
        weights=f"{RUN}/weights.safetensors",
        split=lambda w: find.run(w).tests.marker,
        named=lambda w: [test.marker for test in find.run(w).named_tests],
        length_model=find.length_model,
    output:
        outputs=f"{RUN}/decoded/{{result,beam[^/.]+}}.json",
        limits=f"{RUN}/decoded/{{result,beam[^/.]+}}.limits.json",
        fitted=directory(f"{RUN}/stops/{{result,beam[^/.]+}}"),
    log:
        f"{RUN_LOG}/decoded/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/decoded/{{result}}.benchmark.tsv"
    group:
        launch.resources.group
    threads: launch.resources.threads
    resources:
        **launch.resources.of_job,
    params:
        decoding=find.settings,
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job decode --decoding {params.decoding:q}"
        " --weights {input.weights:q} --split {input.split:q} --length-model {input.length_model:q}"
        " --named {input.named:q} --output {output.outputs:q} --log {log:q} {params.flags}"


rule note_decoding:
    """How the study decodes the run at present, so that `eoslab translate` does the same."""
    input:
        outputs=lambda w: find.run(w).decoded[0].path,
    output:
        decoding=f"{RUN}/decoding.json",
    localrule: True
    params:
        decoding=lambda w: find.run(w).current_decoding,
    shell:
        "printf '%s\\n' {params.decoding:q} > {output.decoding:q}"


rule score_outputs:
    """Each metric, lengths and kinds of error."""
    input:
        decoded=lambda w: [result.path for result in find.run(w).decoded],
        split=lambda w: find.run(w).tests.marker,
        named=lambda w: [test.marker for test in find.run(w).named_tests],
    output:
        scores=f"{RUN}/scores/{{result,outputs-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    group:
        launch.resources.group
    resources:
        **launch.resources.of_job,
    params:
        scoring=find.settings,
        data=lambda w: find.run(w).tests.spec.text(),
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_outputs --scoring {params.scoring:q}"
        " --data {params.data:q} --split {input.split:q} --decoded {input.decoded:q}"
        " --named {input.named:q} --output {output.scores:q} --log {log:q} {params.flags}"


rule score_states:
    """An analysis of the run's hidden states."""
    input:
        weights=f"{RUN}/weights.safetensors",
        twin=find.twin,
        split=lambda w: find.run(w).tests.marker,
    output:
        scores=f"{RUN}/scores/{{result,states-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    threads: launch.resources.threads
    resources:
        **launch.resources.of_job,
    params:
        analysis=find.settings,
        flags=launch.flags.of_job,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_states --analysis {params.analysis:q}"
        " --weights {input.weights:q} --twin {input.twin:q} --split {input.split:q}"
        " --output {output.scores:q} --log {log:q} {params.flags}"
