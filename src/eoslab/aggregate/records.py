"""A record is all that tables, figures and the report know of a run. docs/results.md gives its format."""

from pathlib import Path
from typing import Any

from eoslab.errors import EoslabError
from eoslab.files import read_json, read_rows

FORMAT = 1
Record = dict[str, Any]


def assemble(label: dict[str, Any], parts: dict[str, str]) -> Record:
    """Put a record together from the files that a run's jobs wrote."""
    read = {name: read_json(Path(path)) for name, path in parts.items()}
    scored = [read[name] for name in ("scores", "states") if name in read]
    details = {key: value for part in scored for key, value in part["details"].items()}
    if "fertility" in read:
        details["fertility"] = {key: value for key, value in read["fertility"].items() if key != "spec"}
        details["fertility"]["model"] = read["fertility"]["spec"]["model"]
    return {
        "format": FORMAT,
        "label": label | {"setting": details.get("split", {}).get("cutoff", label["setting"])},
        "run": read["trained"],
        "metrics": [row for part in scored for row in part["metrics"]],
        "details": details,
    }


def read_record(path: Path) -> Record:
    record = read_json(path)
    if not isinstance(record, dict) or not {"format", "label", "run", "metrics", "details"} <= record.keys():
        raise EoslabError(f"{path} is not a run record.")
    if record["format"] != FORMAT:
        raise EoslabError(
            f"{path} has format {record['format']}; this eoslab reads {FORMAT}. Upgrade eoslab."
        )
    return record


def read_records(path: Path) -> list[Record]:
    """From a study's `records.jsonl`, or a folder with a file a run."""
    if path.suffix == ".jsonl":
        return list(read_rows(path))
    return [read_record(file) for file in sorted(path.glob("*.json"))]


def value(record: Record, metric: str, domain: str = "ood", stop: str = "") -> float | None:
    wanted = stop, domain, metric
    return next(
        (r["value"] for r in record["metrics"] if (r["stop"], r["domain"], r["metric"]) == wanted), None
    )
