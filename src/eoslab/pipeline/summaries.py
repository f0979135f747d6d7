"""The jobs that turn run records into `metrics.csv`, tables, figures and the report."""

from pathlib import Path
from typing import Any, NamedTuple

from eoslab.config.schema import Config
from eoslab.files import sha256
from eoslab.pipeline.job import Cost, Job, code_of
from eoslab.pipeline.study import Study
from eoslab.specs import digest

PUBLISHED = "results/published"


class Summary(NamedTuple):
    metrics: Job
    tables: Job
    figures: Job
    report: Job


def _stamped(
    folder: str, name: str, task: str, arguments: dict[str, Any], inputs: list[str], **job: Any
) -> Job:
    stamp = (
        f"{folder}/.stamps/{Path(name).stem}-{digest([code_of(task), arguments, inputs, job.pop('key', 0)])}"
    )
    return Job(
        task=task, output=f"{folder}/{name}", arguments=arguments, inputs=tuple(inputs), stamp=stamp, **job
    )


def _summary(study: Study, folder: str, metrics: Job, records: str, settings: Any) -> Summary:
    after = [metrics.output, str(metrics.stamp)]
    paper_grid = folder == PUBLISHED
    tables = _stamped(
        folder, "tables", "eoslab.report.table_files:write_tables", {"paper_grid": paper_grid}, after
    )
    figures = _stamped(
        folder,
        "figures",
        "eoslab.report.figures.build:draw_all",
        {"records": records},
        after,
        cost=Cost(seconds=25),
    )
    report = _stamped(
        folder,
        "report.html",
        "eoslab.report.page:write_report",
        {"records": records, "settings": settings, "paper_grid": paper_grid},
        [*after, figures.output, str(figures.stamp)],
    )
    summary = Summary(metrics, tables, figures, report)
    for job in summary:
        study.add(job)
    return summary


def of_study(study: Study) -> Summary:
    """With `partial`, it asks for no file that does not exist yet."""
    folder, runs = f"results/{study.config.scale}", []
    inputs: list[str] = []
    for outputs in study.runs:
        parts = outputs.parts()
        if study.config.partial:
            parts = {name: path for name, path in parts.items() if Path(path).exists()}
        runs.append({"label": outputs.run.label(), "parts": parts})
        inputs += parts.values()
    metrics = _stamped(
        folder, "metrics.csv", "eoslab.aggregate.collect:collect", {"runs": runs}, sorted(set(inputs))
    )
    return _summary(study, folder, metrics, f"{folder}/records.jsonl", _shown(study.config, study))


def of_published(study: Study) -> Summary:
    files = sorted(Path(PUBLISHED, "runs").glob("*.json"))
    task, contents = "eoslab.aggregate.collect:collect_published", [sha256(path) for path in files]
    metrics = _stamped(PUBLISHED, "metrics.csv", task, {}, [], key=contents)
    return _summary(study, PUBLISHED, metrics, f"{PUBLISHED}/runs", None)


def _shown(config: Config, study: Study) -> dict[str, Any]:
    """The settings of the experiments that ran. A report may be shared, so it names no path."""
    ran = {outputs.run.experiment for outputs in study.runs}
    every = {"dyck": config.dyck, "scan": config.scan, "translation": config.translation} | config.datasets
    hidden = {"corpus", "path", "test"}
    return {"scale": config.scale, "seeds": config.seeds} | {
        name: settings.model_dump(mode="json", exclude=hidden, exclude_none=True)
        for name, settings in every.items()
        if name in ran
    }
