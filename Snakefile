# The EOS decision and length extrapolation. Settings are in config.yaml; the logic is in src/eoslab/.

import shlex
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError

from eoslab import EoslabError
from eoslab.config import corpora
from eoslab.pipeline import summaries
from eoslab.pipeline.launch import Launch, is_queued_job

if Path("config.yaml").exists() and not is_queued_job(workflow):

    configfile: "config.yaml"


try:
    launch = Launch(workflow, config)
except EoslabError as error:
    raise WorkflowError(str(error)) from None

study = launch.study
summary = launch.summaries[study.config.scale]
EOSLAB = f"exec {shlex.quote(sys.executable)} -m eoslab.job"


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
