"""What the Snakefile sees of a study: inputs, resources, targets and hooks."""

import math
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient

from eoslab.aggregate.published import lacks
from eoslab.errors import EoslabError
from eoslab.models.opennmt import install
from eoslab.pipeline import devices, summaries
from eoslab.pipeline.job import Job
from eoslab.pipeline.study import SCAN_TASKS, Study

_LONGEST_MINUTES = 24 * 60  # a longer job is retried from its checkpoint
_GPU_SPEEDUP = 30  # a cautious guess, for time limits only


def _refuse(message: str) -> NoReturn:
    """Stop before any job starts. Snakemake would wrap an exception, even SystemExit, in a traceback."""
    print(f"Error: {message}", file=sys.stderr, flush=True)
    os._exit(1)


class Rule:
    """The directives of a rule, each looked up from the job that its `output` pattern names."""

    def __init__(self, rules: "Rules", output: str) -> None:
        self._rules, self.output = rules, output
        stem = output.replace("results/", "results/logs/", 1).removesuffix(".json")
        self.log, self.benchmark = f"{stem}.log", f"{stem}.benchmark.tsv"

    def _job(self, wildcards: Any) -> Job:
        output = self.output.format(**dict(wildcards))
        if output in self._rules.study.jobs:
            return self._rules.study.jobs[output]
        if self._rules.workflow.is_main_process:
            _refuse(f"{output} is not part of the study that the config describes.")
        return Job.load(output)[0]

    def input(self, wildcards: Any) -> list[Any]:
        job = self._job(wildcards)
        return [*map(ancient, job.data), *job.inputs]

    def _gpu(self, wildcards: Any) -> int:
        job = self._job(wildcards)
        device = job.arguments.get("device", "cpu")
        worthwhile = job.cost.needs_gpu if self._rules.on_cluster() else bool(devices.gpus())
        return int(device == "cuda" or (device == "auto" and worthwhile))

    def threads(self, wildcards: Any) -> int:
        """One, so that results repeat exactly, except for a model so large that it belongs on a GPU."""
        if self._gpu(wildcards) or not self._job(wildcards).cost.needs_gpu:
            return 1
        return 8 if self._rules.on_cluster() else min(8, devices.cores())

    @property
    def resources(self) -> dict[str, Callable[..., int]]:
        def runtime(wildcards: Any, attempt: int) -> int:
            cost = self._job(wildcards).cost
            seconds = cost.seconds / (_GPU_SPEEDUP if cost.needs_gpu and self._gpu(wildcards) else 1)
            return min(_LONGEST_MINUTES, attempt * (10 + math.ceil(3 * seconds / 60)))

        def mem_mb(wildcards: Any, attempt: int) -> int:
            return (self._job(wildcards).cost.memory_mb + 4000 * self._gpu(wildcards)) * (attempt + 1) // 2

        return {"runtime": runtime, "mem_mb": mem_mb, "gpu": self._gpu}


class Rules:
    def __init__(self, workflow: Any, settings: Mapping[str, Any]) -> None:
        self.workflow = workflow
        try:
            self.study = Study(settings)
        except EoslabError as error:
            _refuse(str(error))
        self._made: set[str] = set()
        if devices.gpus() and "gpu" not in workflow.global_resources and not workflow.resource_settings.nodes:
            workflow.register_resource("gpu", len(devices.gpus()))  # without a total, `gpu=1` limits nothing
        self.summary = summaries.of_study(self.study)
        self.published = summaries.of_published(self.study)

    def making(self, output: str) -> Rule:
        return Rule(self, output)

    def on_cluster(self) -> bool:
        return not self.workflow.is_main_process or not (self.workflow.dryrun or self.workflow.local_exec)

    def everything(self) -> list[str]:
        scan = any(outputs.run.experiment == "scan" for outputs in self.study.runs)
        return [*self.summary.metrics.inputs, *self.target(*self.summary), *[SCAN_TASKS] * scan]

    def experiment(self, name: str) -> list[str]:
        paths = [
            path for outputs in self.study.runs if outputs.run.experiment == name for path in outputs.paths()
        ]
        if not paths:
            _refuse(f"The target {name} is not among `experiments`, {self.study.config.experiments}.")
        return paths + [SCAN_TASKS] * (name == "scan")

    def unpublished(self) -> list[str]:
        return [path for outputs in self.study.runs if lacks(outputs.run) for path in outputs.paths()]

    @staticmethod
    def target(*jobs: Job) -> list[str]:
        return [path for job in jobs for path in (job.output, job.stamp) if path]

    def start(self) -> None:
        """Freeze the jobs that are about to run, and fit Snakemake's limits to this machine."""
        workflow, wanted = (
            self.workflow,
            {str(path) for job in self.workflow.dag.needrun_jobs() for path in job.output},
        )
        jobs = [job for output, job in self.study.jobs.items() if output in wanted]
        try:
            for job in jobs:
                job.save()
            if any("opennmt" in module for job in jobs for module in job.uses):
                install.provide()  # here, because compute nodes often have no network
        except EoslabError as error:
            raise WorkflowError(str(error)) from None  # so that Snakemake unlocks the folder
        if not self.on_cluster():
            workflow.scheduler.resources["_cores"] = min(workflow.cores, devices.cores())
        self._made = wanted

    def finish(self) -> None:
        for summary in (self.summary, self.published):
            folder = Path(summary.tables.output)
            if self._made & {job.output for job in summary} and Path(str(summary.tables.stamp)).exists():
                print((folder / "README.md").read_text(encoding="utf-8"))
                print(f"Tables (Markdown, CSV, LaTeX): {folder}/\nEvery number: {summary.metrics.output}")
                if Path(str(summary.report.stamp)).exists():
                    print(f"Report with figures: {summary.report.output}")
