# From a trained run to its scores. Each result's name holds a hash of its settings and code.


rule score_dyck:
    """Closing accuracy, perplexity, the probe and the length manifold."""
    input:
        weights=f"{RUN}/weights.safetensors",
        record=f"{RUN}/run.json",
        strings=lambda w: study.folder(w).data.marker,
    output:
        scores=f"{RUN}/scores/{{result,dyck-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    resources:
        **launch.resources,
    params:
        flags=launch.flags,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_dyck --weights {input.weights:q}"
        " --strings {input.strings:q} --output {output.scores:q} --log {log:q} {params.flags}"


rule decode:
    """The test sets under each stop rule, at one beam width."""
    input:
        weights=f"{RUN}/weights.safetensors",
        record=f"{RUN}/run.json",
        split=lambda w: study.folder(w).data.marker,
        parts=lambda w: study.folder(w).data.files[1:],
        length_model=lambda w: getattr(study.folder(w).length_model, "weights", []),
    output:
        outputs=f"{RUN}/decoded/{{result,beam[^/.]+}}.json",
        limits=f"{RUN}/decoded/{{result,beam[^/.]+}}.limits.json",
    log:
        f"{RUN_LOG}/decoded/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/decoded/{{result}}.benchmark.tsv"
    group:
        launch.group
    threads: launch.threads
    resources:
        **launch.resources,
    params:
        decoding=lambda w: study.result(w).settings.text(),
        flags=launch.flags,
    shell:
        "exec {sys.executable:q} -m eoslab.job decode --decoding {params.decoding:q}"
        " --weights {input.weights:q} --split {input.split:q} --length-model {input.length_model:q}"
        " --output {output.outputs:q} --log {log:q} {params.flags}"


rule note_decoding:
    """How the study decodes the run at present, so that `eoslab translate` does the same."""
    input:
        outputs=lambda w: study.folder(w).decoded[0].path,
    output:
        decoding=f"{RUN}/decoding.json",
    localrule: True
    params:
        decoding=lambda w: study.folder(w).current_decoding,
    shell:
        "printf '%s\\n' {params.decoding:q} > {output.decoding:q}"


rule score_outputs:
    """Each metric, lengths and kinds of error."""
    input:
        decoded=lambda w: [result.path for result in study.folder(w).decoded],
        limits=lambda w: [Path(result.path).with_suffix(".limits.json") for result in study.folder(w).decoded],
        split=lambda w: study.folder(w).data.marker,
        parts=lambda w: study.folder(w).data.files[1:],
    output:
        scores=f"{RUN}/scores/{{result,outputs-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    group:
        launch.group
    resources:
        **launch.resources,
    params:
        scoring=lambda w: study.result(w).settings.text(),
        data=lambda w: study.folder(w).data.spec.text(),
        flags=launch.flags,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_outputs --scoring {params.scoring:q}"
        " --data {params.data:q} --split {input.split:q} --decoded {input.decoded:q}"
        " --output {output.scores:q} --log {log:q} {params.flags}"


rule score_states:
    """The length manifold, the length attractor and principal components."""
    input:
        weights=f"{RUN}/weights.safetensors",
        record=f"{RUN}/run.json",
        twin=lambda w: getattr(study.folder(w).twin, "weights", []),
        twin_record=lambda w: getattr(study.folder(w).twin, "marker", []),
        split=lambda w: study.folder(w).data.marker,
        parts=lambda w: study.folder(w).data.files[1:],
    output:
        scores=f"{RUN}/scores/{{result,states-[^/]+}}.json",
    log:
        f"{RUN_LOG}/scores/{{result}}.log",
    benchmark:
        f"{RUN_LOG}/scores/{{result}}.benchmark.tsv"
    threads: launch.threads
    resources:
        **launch.resources,
    params:
        analysis=lambda w: study.result(w).settings.text(),
        flags=launch.flags,
    shell:
        "exec {sys.executable:q} -m eoslab.job score_states --analysis {params.analysis:q}"
        " --weights {input.weights:q} --twin {input.twin:q} --split {input.split:q}"
        " --output {output.scores:q} --log {log:q} {params.flags}"
