"""How each job is started on this machine or cluster. Nothing here decides a result."""

import json
import math
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from eoslab import devices, revisions
from eoslab.errors import EoslabError
from eoslab.files import read_json, write_json
from eoslab.pipeline import costs, preemption, upgrade
from eoslab.pipeline.folders import Folder, Result, Seq2SeqRunFolder, TrainedFolder
from eoslab.pipeline.study import Study
from eoslab.pipeline.summaries import Summary, ending
from eoslab.progress import FORECAST, WATCHED
from eoslab.specs import Spec, digest

_LONGEST_MINUTES = 24 * 60  # a longer job is retried from its checkpoint
_COHORT_MINUTES = 4 * 60
_GPU_SPEEDUP = 30  # a cautious guess, for time limits only
_FROZEN = "EOSLAB_FROZEN_STUDY"


@contextmanager
def plainly() -> Iterator[None]:
    """Has Snakemake show a user's fault as its own, without a traceback."""
    try:
        yield
    except EoslabError as error:
        from snakemake.exceptions import WorkflowError

        raise WorkflowError(str(error)) from None


def is_queued_job(workflow: Any) -> bool:
    """Whether this Snakemake is a cluster's job, which reads the study as it was submitted."""
    return workflow.remote_exec and _FROZEN in os.environ


def _plugin_flags(used: list[revisions.Use]) -> list[str]:
    origins = (use.part.origin for use in used if use.part and use.part.origin)
    files = sorted({origin.entry or str(origin.file) for origin in origins})
    return ["--plugins", *files, "--plugin-hashes", json.dumps(revisions.plugged_in(used))] if files else []


class Launch:
    """Functions of a rule's wildcards. They read Snakemake's `workflow`."""

    def __init__(self, workflow: Any, settings: Mapping[str, Any]) -> None:
        self._workflow, self._started = workflow, time.time()
        self._frozen = read_json(Path(os.environ[_FROZEN])) if is_queued_job(workflow) else None
        self.study = Study.thaw(self._frozen) if self._frozen else Study.of(settings)
        if workflow.is_main_process and (count := upgrade.adopt(self.study)):
            print(f"Adopted {count} folders of an earlier release under new names.", file=sys.stderr)
        self.summaries = {name: Summary(self.study, name) for name in (self.study.config.scale, "published")}

    @property
    def _on_cluster(self) -> bool:
        workflow = self._workflow
        return workflow.remote_exec or not (workflow.dryrun or workflow.local_exec)

    def _made(self, wildcards: Any) -> Folder[Spec] | Result:
        return (self.study.result if "result" in dict(wildcards) else self.study.folder)(wildcards)

    def _device(self, wildcards: Any) -> str | None:
        """The `device` setting, if the job runs a model that can use one."""
        made, folder = self._made(wildcards), self.study.folder(wildcards)
        if isinstance(made, Result) and made.rule not in ("decode", "score_states"):
            return None
        if not hasattr(folder, "run"):
            return None
        return "cpu" if folder.spec.model.cpu_only else self.study.config.device

    def gpu(self, wildcards: Any) -> int:
        device, cost = self._device(wildcards), costs.of(self._made(wildcards))
        worthwhile = cost.needs_gpu if self._on_cluster else bool(devices.gpus())
        return int(device == "cuda" or (device == "auto" and worthwhile))

    def threads(self, wildcards: Any) -> int:
        """One, so that results repeat exactly, except for a model so large that it belongs on a GPU."""
        if self.gpu(wildcards) or not costs.of(self._made(wildcards)).needs_gpu:
            return 1
        return 8 if self._on_cluster else min(8, devices.cores())

    def _runtime(self, wildcards: Any, attempt: int) -> int:
        cost = costs.of(self._made(wildcards))
        seconds = cost.seconds / (_GPU_SPEEDUP if cost.needs_gpu and self.gpu(wildcards) else 1)
        return min(_LONGEST_MINUTES, attempt * (10 + math.ceil(3 * seconds / 60)))

    def _mem_mb(self, wildcards: Any, attempt: int) -> int:
        return (costs.of(self._made(wildcards)).memory_mb + 4000 * self.gpu(wildcards)) * (attempt + 1) // 2

    def _partition(self, wildcards: Any) -> str | None:
        if self.gpu(wildcards):
            return self.study.config.gpu_partition
        defaults = self._workflow.resource_settings.default_resources or {}
        return defaults["slurm_partition"].raw if "slurm_partition" in defaults else None

    @property
    def resources(self) -> dict[str, Callable[..., object]]:
        partition = {"slurm_partition": self._partition} if self.study.config.gpu_partition else {}
        return {"runtime": self._runtime, "mem_mb": self._mem_mb, "gpu": self.gpu, **partition}

    @property
    def cohort_resources(self) -> dict[str, object]:
        config = self.study.config
        gpu = int(config.device != "cpu")
        partition = {"slurm_partition": config.gpu_partition} if gpu and config.gpu_partition else {}
        return {"runtime": _COHORT_MINUTES, "mem_mb": 16_000, "gpu": gpu, **partition}

    def group(self, wildcards: Any) -> str | None:
        """Decoding and scoring go to a cluster as one job, unless just one of them wants a card."""
        folder, device = self.study.folder(wildcards), self.study.config.device
        large = costs.of(folder).needs_gpu
        return None if large or device == "cuda" else "evaluate"

    # Snakemake takes a param whose function reads `output` to follow from the job, and so reruns nothing
    # when it changes. That is right for these two: a moved plug-in or another device makes nothing stale.

    def flags(self, wildcards: Any, output: Any) -> str:
        made, words = self._made(wildcards), []
        if self._device(wildcards):
            words += ["--device", "cuda" if self.gpu(wildcards) else "cpu"]
        if isinstance(made, TrainedFolder) and made.path in self._forced:
            words += ["--again"]
        if isinstance(made, Seq2SeqRunFolder) and (limit := made.evaluation.decodings[0].max_length):
            words += ["--max-length", str(limit)]
        return shlex.join(words + _plugin_flags(made.uses))

    def cohort_flags(self, wildcards: Any, output: Any) -> str:
        used = [use for folder in self.study.for_cohorts() for use in folder.uses]
        return shlex.join(
            ["--device", "cuda" if self.cohort_resources["gpu"] else "cpu", *_plugin_flags(used)]
        )

    def plugins(self, wildcards: Any, output: Any) -> str:
        return shlex.join(["--plugins", *self.study.config.plugins])

    @cached_property
    def _forced(self) -> set[str]:
        """The runs that the user has asked to train again. Any other finished run is left as it is."""
        if self._frozen:
            return set(self._frozen["forced"])
        asked = self._workflow.dag_settings
        names = {*map(str, asked.forcerun), *map(str, asked.targets if asked.forcetargets else ())}
        rules = [rule for rule in self._workflow.rules if rule.name in names]
        files = {Path(name).resolve() for name in names}
        return {
            folder.path
            for folder in self.study.trained()
            if asked.forceall
            or any(rule.is_producer(folder.weights) for rule in rules)
            or any(Path(path).resolve() in files for path in folder.files)
        }

    def _tell_forecast(self) -> None:
        jobs = list(self._workflow.dag.needrun_jobs())
        wanted, every = {str(path) for job in jobs for path in job.output}, costs.of_runs(self.study.runs)
        seconds = {path: cost.seconds for path, cost in every.items() if path in wanted}
        cores = len(jobs) if self._on_cluster else min(self._workflow.cores, devices.cores())
        print(FORECAST + json.dumps([len(jobs), cores, seconds]), file=sys.stderr)

    def start(self) -> None:
        if WATCHED in os.environ:
            self._tell_forecast()
        if not self._on_cluster:
            self._stop_polling()
            devices.give_jobs_huge_pages()
            return
        for folder in self.study.runs:
            if isinstance(folder, Seq2SeqRunFolder):
                folder.spec.model.provide()
        frozen = self.study.frozen() | {"forced": sorted(self._forced)}
        write_json(path := Path(f"results/logs/submitted/{digest(frozen)}.json").resolve(), frozen)
        os.environ[_FROZEN] = str(path)  # which submitted jobs inherit
        preemption.watch()

    def _stop_polling(self) -> None:
        """Lift Snakemake's default limit on submissions, which only a cluster needs. Under a limit, each
        finished job leaves a timer that plans again every second, and those add up.
        """
        scheduler = self._workflow.scheduler
        if (limit := scheduler.job_rate_limiter) and (limit.max_jobs, limit.timespan) == (100, 1):
            scheduler.job_rate_limiter = None

    def finish(self) -> None:
        """`eoslab run` ends with the short summary, and plain Snakemake with the tables."""
        shown = "summary.txt" if WATCHED in os.environ else "README.md"
        endings = [ending(Path(summary.folder), shown, self._started) for summary in self.summaries.values()]
        print(*filter(None, [*endings, upgrade.notice(self.study)]), sep="\n")
