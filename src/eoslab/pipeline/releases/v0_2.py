"""Release 0.2 named a run by its tests too, and by the engine that it would train on."""

from eoslab.core.specs.dyck import DyckRun
from eoslab.core.specs.runs import FertilityRun, Seq2SeqRun
from eoslab.engines.choice import engine_for

AnyRun = DyckRun | Seq2SeqRun | FertilityRun


def _on(engine: str, run: AnyRun) -> AnyRun:
    return run.model_copy(update={"model": run.model.model_copy(update={"engine": engine})})


def as_stored(run: AnyRun, device: str) -> AnyRun:
    """The spec as 0.2 wrote it, with `engine: torch` for an LSTM that the fused engine would not train."""
    if isinstance(run, FertilityRun) or not run.model.keeps_to_cpu:
        return run
    return _on(engine_for(run, "cuda" if device == "cuda" else "cpu"), run)


def as_asked(stored: AnyRun, device: str) -> list[AnyRun]:
    """The specs that 0.2 would have stored as this one."""
    if isinstance(stored, FertilityRun) or not stored.model.keeps_to_cpu:
        return [stored]
    unset = _on("fused", stored)
    return [stored, unset] if as_stored(unset, device) == stored != unset else [stored]
