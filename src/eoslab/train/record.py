"""A finished run's files."""

from pathlib import Path
from typing import Any

from eoslab import provenance
from eoslab.files import Arrays, read_json, write_arrays, write_json
from eoslab.specs import Spec
from eoslab.train import checkpoint

FORMAT = 1
WEIGHTS = "weights.safetensors"
_SPARE = ".run.json"


def reinstate(output: Path) -> bool:
    """Put back the `run.json` of a finished run, if that is what this is.

    Snakemake deletes it to run the job again when it has lost track of it, or has remade its data.
    """
    finished = all(output.with_name(name).exists() for name in (_SPARE, WEIGHTS))
    if finished:
        write_json(output, read_json(output.with_name(_SPARE)))
    return finished


def finish(output: Path, spec: Spec, weights: Arrays, notes: Any, log: dict[str, Any], device: str) -> None:
    """Write the weights, then `run.json`, whose presence is what makes a run finished."""
    write_arrays(output.with_name(WEIGHTS), weights, notes)
    record = {"format": FORMAT, "spec": spec.model_dump(mode="json")} | log | provenance.describe(device)
    for path in (output.with_name(_SPARE), output):
        write_json(path, record)
    output.with_name(checkpoint.FILE).unlink(missing_ok=True)
    for leftover in output.parent.glob(".*.partial"):  # of attempts that were killed while writing
        leftover.unlink()
