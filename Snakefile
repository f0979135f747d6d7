# The EOS decision and length extrapolation. Settings are in config.yaml; the logic is in src/eoslab/.

import sys
from pathlib import Path

from eoslab.pipeline.rules import Rules

if Path("config.yaml").exists():

    configfile: "config.yaml"


study = Rules(workflow, config)
JOB = "exec {sys.executable:q} -m eoslab.pipeline.worker {output[0]:q} {log:q}"


wildcard_constraints:
    experiment="(?!dyck/)[^/]+",
    folder="[^/]+",
    name="[^/]+",


rule all:
    input:
        study.everything(),


include: "workflow/rules/targets.smk"
include: "workflow/rules/dyck.smk"
include: "workflow/rules/corpora.smk"
include: "workflow/rules/seq2seq.smk"
include: "workflow/rules/summaries.smk"


onstart:
    study.start()


onsuccess:
    study.finish()
