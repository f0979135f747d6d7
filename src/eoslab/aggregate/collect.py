"""Gathers records into `metrics.csv`, one row a number, and `runs.csv`, one row a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eoslab.aggregate.contents import Contents
from eoslab.aggregate.csv_files import METRICS, RUNS, write_csv
from eoslab.aggregate.records import Record, assemble, read_record
from eoslab.errors import EoslabError
from eoslab.files import write_rows

Listing = tuple[list[Record], list[Mapping[str, Any]]]


def _key(record: Record) -> tuple[Any, ...]:
    label = record["label"]
    return label["experiment"], label["model"], label["setting"], label["condition"], label["seed"]


def collect(output: Path, contents: Contents) -> None:
    records, runs = _of_study(contents) if contents.runs else _published(contents)
    write_rows(output.with_name("records.jsonl"), records)
    write_csv(output.with_name("runs.csv"), RUNS, ({**r, "metrics": " ".join(r["metrics"])} for r in runs))
    write_csv(
        output, METRICS, ({**record["label"], **row} for record in records for row in record["metrics"])
    )


def _of_study(contents: Contents) -> Listing:
    records: dict[tuple[Any, ...], Record] = {}
    listed: list[Mapping[str, Any]] = []
    for run in contents.runs:
        if not {"trained", "scores"} <= run.parts.keys():
            listed.append({**run.label, "status": "missing"})
            continue
        record = assemble(run.label, run.parts)
        if _key(record) not in records:  # two quantiles can be one cutoff, and then give the same run
            records[_key(record)] = record
            listed.append(
                {**record["label"], "status": "finished", "folder": Path(run.parts["trained"]).parent}
            )
    return list(records.values()), listed


def _published(contents: Contents) -> Listing:
    found: dict[tuple[Any, ...], tuple[str, Record]] = {}
    for path in contents.records:
        record = read_record(Path(path))
        if (earlier := found.setdefault(_key(record), (path, record))[0]) != path:
            raise EoslabError(f"{earlier} and {path} are records of the same run. Delete one of them.")
    if not found:
        raise EoslabError("results/published/runs has no records. `eoslab publish` adds finished runs.")
    records = [found[key][1] for key in sorted(found)]
    return records, [{**record["label"], "status": "finished"} for record in records]
