"""Gathers records into `metrics.csv`, one row a number, and `runs.csv`, one row a run."""

from pathlib import Path
from typing import Any

from eoslab.aggregate.csv_files import write_csv
from eoslab.aggregate.records import Record, assemble, read_record
from eoslab.errors import EoslabError
from eoslab.files import write_rows

RUN_KEY = ("experiment", "model", "setting", "condition", "seed")
METRICS = (
    "experiment",
    "model",
    "setting",
    "condition",
    "stop",
    "domain",
    "metric",
    "seed",
    "value",
    "recipe",
    "data",
)
RUNS = (*RUN_KEY, "recipe", "data", "status", "folder")


def _key(record: Record) -> tuple[Any, ...]:
    return tuple(record["label"][column] for column in RUN_KEY)


def _write(output: Path, records: list[Record], runs: list[dict[str, Any]]) -> None:
    write_csv(output.with_name("runs.csv"), RUNS, runs)
    write_csv(output, METRICS, (record["label"] | row for record in records for row in record["metrics"]))


def collect(output: Path, runs: list[dict[str, Any]]) -> None:
    """Each of `runs` has a label and the files of the parts that are finished."""
    records: dict[tuple[Any, ...], Record] = {}
    listed = []
    for run in runs:
        if not {"trained", "scores"} <= run["parts"].keys():
            listed.append(run["label"] | {"status": "missing"})
            continue
        record = assemble(run["label"], run["parts"])
        if _key(record) not in records:  # two quantiles can be one cutoff, and then give the same run
            records[_key(record)] = record
            listed.append(
                record["label"] | {"status": "finished", "folder": Path(run["parts"]["trained"]).parent}
            )
    write_rows(output.with_name("records.jsonl"), records.values())
    _write(output, list(records.values()), listed)


def collect_published(output: Path) -> None:
    found: dict[tuple[Any, ...], tuple[Path, Record]] = {}
    for path in sorted(output.with_name("runs").glob("*.json")):
        record = read_record(path)
        if (earlier := found.setdefault(_key(record), (path, record))[0]) != path:
            raise EoslabError(f"{earlier} and {path} are records of the same run. Delete one of them.")
    if not found:
        raise EoslabError(f"{output.with_name('runs')} has no records. `eoslab publish` adds finished runs.")
    records = [found[key][1] for key in sorted(found)]
    _write(output, records, [record["label"] | {"status": "finished"} for record in records])
