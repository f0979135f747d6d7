"""What a study has done and has still to do, and what that will cost."""

from collections import defaultdict
from pathlib import Path

from tabulate import tabulate

from eoslab.pipeline import costs, upgrade
from eoslab.pipeline.folders import is_scored
from eoslab.pipeline.study import Study


def plan(study: Study) -> str:
    groups = defaultdict(list)
    for folder in study.runs:
        run = folder.run
        groups[run.experiment, run.model if run.evaluation else f"{run.model}, m={run.setting}"].append(
            folder
        )
    rows, seen, totals = [], set[str](), [0.0] * 5
    for (experiment, model), runs in groups.items():
        jobs = costs.of_runs(runs)
        every = [cost for path, cost in jobs.items() if path not in seen]
        to_do = [cost for path, cost in jobs.items() if path not in seen and not Path(path).exists()]
        seen |= jobs.keys()
        done = sum(map(is_scored, runs))
        hours = [sum(cost.seconds for cost in some) / 3600 for some in (to_do, every)]
        numbers = [done, len(runs) - done, *hours, sum(cost.disk_mb for cost in to_do) / 1000]
        totals = [total + number for total, number in zip(totals, numbers, strict=True)]
        rows.append(
            [experiment, model, *numbers, "needs a GPU" if any(c.needs_gpu for c in every) else "CPU"]
        )
    header = ["Experiment", "Model", "Done", "To do", "Core-hours left", "of", "GB to write", "Runs on"]
    table = tabulate(
        [*rows, ["total", "", *totals, ""]], header, floatfmt=("", "", ".0f", ".0f", ",.2f", ",.2f", ".2f")
    )
    trained = sum(Path(folder.weights).exists() and not is_scored(folder) for folder in study.runs)
    return (
        f"Scale: {study.config.scale}\n\n{table}\n\n"
        + f"Of the runs to do, {trained} are trained and need only be scored.\n" * bool(trained)
        + "Hours are forecasts for one CPU core, and cover data, training, decoding and scoring.\n"
        "A model needs a GPU if one run would take a core over ten hours." + upgrade.notice(study)
    )
