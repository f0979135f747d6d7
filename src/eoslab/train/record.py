"""A finished run's files."""

from pathlib import Path
from typing import Any

from eoslab import provenance
from eoslab.files import Arrays, write_arrays, write_json
from eoslab.specs import Spec
from eoslab.train import checkpoint

FORMAT = 1
WEIGHTS = "weights.safetensors"


def finish(output: Path, spec: Spec, weights: Arrays, notes: Any, log: dict[str, Any], device: str) -> None:
    """Write the weights, then `run.json`, whose presence is what makes a run finished."""
    write_arrays(output.with_name(WEIGHTS), weights, notes)
    record = {"format": FORMAT, "spec": spec.model_dump(mode="json")} | log | provenance.describe(device)
    write_json(output, record)
    output.with_name(checkpoint.FILE).unlink(missing_ok=True)
    for leftover in output.parent.glob(".*.partial"):  # of attempts that were killed while writing
        leftover.unlink()
