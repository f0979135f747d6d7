# The EOS decision and length extrapolation. Settings are in config.yaml; the logic is in src/eoslab/.

import sys
from pathlib import Path

from eoslab.config import corpora
from eoslab.config.arguments import read_settings
from eoslab.pipeline import summaries
from eoslab.pipeline.launch import Launch, is_queued_job, plainly

with plainly():  # Snakemake's reader has no limit on size or nesting, so eoslab's goes first
    has_config = (
        Path("config.yaml").exists() and not is_queued_job(workflow) and read_settings(Path("config.yaml"))
    )

if has_config:

    configfile: "config.yaml"


with plainly():
    launch = Launch(workflow, config)

study = launch.study
summary = launch.summaries[study.config.scale]


wildcard_constraints:
    experiment="[^/]+",
    folder="[^/]+",
    summary="|".join(launch.summaries),


include: "workflow/rules/targets.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/summaries.smk"


rule all:
    default_target: True
    input:
        lambda _: summary.targets("metrics.csv", "tables", "figures", "report.html"),
        lambda _: [] if study.config.partial else study.targets(),


onstart:
    launch.start()


onsuccess:
    launch.finish()
