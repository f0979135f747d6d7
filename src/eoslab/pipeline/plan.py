"""What a study has done and has still to do, and what that will cost."""

from collections import defaultdict
from pathlib import Path

from tabulate import tabulate

from eoslab.pipeline.job import Job
from eoslab.pipeline.study import Study


def _needed(study: Study, paths: list[str], seen: set[str]) -> list[Job]:
    """The jobs behind `paths` that no earlier call has counted."""
    jobs = []
    for path in paths:
        if path not in seen:
            seen.add(path)
            jobs += [job := study.jobs[path], *_needed(study, [*job.data, *job.inputs], seen)]
    return jobs


def plan(study: Study) -> str:
    groups = defaultdict(list)
    for outputs in study.runs:
        run = outputs.run
        groups[run.experiment, run.model if run.task else f"{run.model}, m={run.setting}"].append(outputs)
    rows, seen, totals = [], set[str](), [0.0] * 5
    for (experiment, model), runs in groups.items():
        jobs = _needed(study, [path for outputs in runs for path in outputs.paths()], seen)
        to_do = [job.cost for job in jobs if not Path(job.output).exists()]
        done = sum(outputs.finished() for outputs in runs)
        hours = [sum(cost.seconds for cost in costs) / 3600 for costs in (to_do, [job.cost for job in jobs])]
        numbers = [done, len(runs) - done, *hours, sum(cost.disk_mb for cost in to_do) / 1000]
        totals = [total + number for total, number in zip(totals, numbers, strict=True)]
        rows.append(
            [experiment, model, *numbers, "needs a GPU" if any(j.cost.needs_gpu for j in jobs) else "CPU"]
        )
    header = ["Experiment", "Model", "Done", "To do", "Core-hours left", "of", "GB to write", "Runs on"]
    table = tabulate(
        [*rows, ["total", "", *totals, ""]], header, floatfmt=("", "", ".0f", ".0f", ",.2f", ",.2f", ".2f")
    )
    return (
        f"Scale: {study.config.scale}\n\n{table}\n\n"
        "Hours are forecasts for one CPU core, and cover data, training, decoding and scoring.\n"
        "A model needs a GPU if one run would take a core over ten hours."
    )
