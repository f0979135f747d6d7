"""A finished run's files."""

from pathlib import Path
from typing import Any, NotRequired

from typing_extensions import TypedDict

from eoslab import provenance, revisions
from eoslab.errors import EoslabError
from eoslab.files import Arrays, read_json, write_arrays, write_json
from eoslab.specs import DyckRun, FertilityRun, Seq2SeqRun

FORMAT = 1
SPEC, RECORD, WEIGHTS, CHECKPOINT = "spec.json", "run.json", "weights.safetensors", "checkpoint.safetensors"


class CurvePoint(TypedDict):
    step: int
    rate: float
    train_loss: float
    valid_loss: float


class History(TypedDict):
    resumed_at: list[int]
    core_seconds: float


class TrainingLog(History):
    steps: int
    epochs: int
    curve: list[CurvePoint]
    cohort: NotRequired[int]  # how many runs took their steps together


class LengthModelLog(TypedDict):
    counts: str
    held_out_errors: list[tuple[str, float]]
    core_seconds: float


class RunRecord(TrainingLog, provenance.Provenance):
    """The `run.json` of a trained model."""

    format: int
    spec: dict[str, Any]  # kept as JSON, so that a record opens without the plug-ins that it names
    code: NotRequired[str]
    revisions: NotRequired[dict[str, int | str]]


def read_run(folder: Path) -> RunRecord:
    record = read_json(folder / RECORD)
    if not isinstance(record, dict) or not {"format", "spec"} <= record.keys():
        raise EoslabError(f"{folder / RECORD} is not the record of a run.")
    if record["format"] != FORMAT:
        raise EoslabError(f"{folder} has format {record['format']}; this eoslab reads {FORMAT}. Upgrade it.")
    return record  # type: ignore[return-value]


def is_finished(folder: Path) -> bool:
    """A checkpoint beside finished weights is an attempt to replace them."""
    return (folder / RECORD).exists() and (folder / WEIGHTS).exists() and not (folder / CHECKPOINT).exists()


class Recorder:
    """Made before training starts, so that it notes the code as it was then."""

    def __init__(self, weights: Path, spec: DyckRun | Seq2SeqRun | FertilityRun) -> None:
        self._weights = weights
        self._versions = spec.model.versions() if isinstance(spec, Seq2SeqRun) else {}
        self._head = {
            "format": FORMAT,
            "spec": spec.model_dump(mode="json"),
            "code": revisions.training_code(spec),
            "revisions": revisions.of(spec),
        }

    def finish(self, weights: Arrays, notes: Any, log: TrainingLog | LengthModelLog, device: str) -> None:
        write_arrays(self._weights, weights, notes)
        made = provenance.describe(device)
        made["versions"] |= self._versions
        write_json(self._weights.with_name(RECORD), {**self._head, **log, **made})
        self._weights.with_name(CHECKPOINT).unlink(missing_ok=True)
        for leftover in self._weights.parent.glob(".*.partial"):  # of attempts killed while writing
            leftover.unlink()
