"""Gathers records into `metrics.csv`, one row a number, and the other files of docs/results.md."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from eoslab.compare.claims import Claim
from eoslab.compare.contents import Contents
from eoslab.compare.csv_files import BY_LENGTH, EFFECTS, METRICS, RUNS, VERDICTS, write_csv
from eoslab.compare.flags import flags_of
from eoslab.compare.records import Record, assemble, read_record
from eoslab.compare.results import Results
from eoslab.compare.verdicts import Effect, Finding, Interval, findings
from eoslab.core.errors import EoslabError
from eoslab.core.files import write_rows

Listing = tuple[list[Record], list[Mapping[str, Any]]]


def _key(record: Record) -> tuple[Any, ...]:
    label = record["label"]
    return label["experiment"], label["model"], label["setting"], label["condition"], label["seed"]


def collect(output: Path, contents: Contents) -> None:
    records, runs = _of_study(contents) if contents.runs else _published(contents)
    write_rows(output.with_name("records.jsonl"), records)
    swept = sorted({setting for run in runs for setting in run.get("sweep", {})})
    listed = ({**run.get("sweep", {}), **run, "metrics": " ".join(run["metrics"])} for run in runs)
    write_csv(output.with_name("runs.csv"), [*RUNS, *swept], listed)
    write_csv(
        output.with_name("by_length.csv"), BY_LENGTH, (row for one in records for row in _by_length(one))
    )
    write_csv(
        output, METRICS, ({**record["label"], **row} for record in records for row in record["metrics"])
    )
    found = findings(Results(output.parent), records)
    write_csv(output.with_name("verdicts.csv"), VERDICTS, map(_verdict, found))
    write_csv(output.with_name("effects.csv"), EFFECTS, (row for one in found for row in _effects(one)))


def _by_length(record: Record) -> Iterator[dict[str, Any]]:
    label = record["label"]
    side = record["run"]["spec"]["data"].get("length_of", "target")
    for system, curve in record["details"].get("by_length", {}).items():
        stop, domain = system.split("/")
        shared = {**label, "stop": stop, "domain": domain, "metric": label["metrics"][0], "length_of": side}
        for length, value, examples in zip_longest(curve["x"], curve["y"], curve.get("n", [])):
            yield shared | {"length": length, "value": value, "examples": examples}


def _estimate(
    claim: Claim, effect: float | None, bounds: Interval | None, parts: list[Effect]
) -> dict[str, Any]:
    low, high = bounds or (None, None)
    return claim._asdict() | {
        "effect": effect,
        "low": low,
        "high": high,
        "seeds": min((len(one.gaps) for one in parts), default=0),
        "recipe": "/".join(sorted({cell.recipe for one in parts for cell in one})),
        "data": "/".join(sorted({cell.data for one in parts for cell in one})),
    }


def _verdict(finding: Finding) -> dict[str, Any]:
    return _estimate(finding.claim, finding.effect, finding.interval, finding.judged) | {
        "verdict": finding.verdict,
        "settings": " ".join(one.first.key.setting for one in finding.judged),
        "flagged": finding.flagged,
        "claim": finding.claim.text,
    }


def _effects(finding: Finding) -> Iterator[dict[str, Any]]:
    for one in finding.effects:
        yield _estimate(finding.claim, one.size, one.interval, [one]) | {"setting": one.first.key.setting}


def _finished(record: Record) -> dict[str, Any]:
    return {**record["label"], "status": "finished", "flags": " ".join(flags_of(record))}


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
            listed.append(_finished(record) | {"folder": Path(run.parts["trained"]).parent})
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
    return records, [_finished(record) for record in records]
