"""Tells which presets a run follows, whatever its model is called."""

from functools import cache
from typing import Any

from eoslab.config.model_options import presets, seq2seq_model
from eoslab.core import roles
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.specs.training import Training


def training_settings(model: Training) -> dict[str, Any]:
    """The settings that decide what a model learns.

    The engine changes nothing, the readout belongs to the task, and stopping under a rate of 1e-5 is as good
    as not stopping.
    """
    return model.model_dump(exclude={"engine", "task_readout"}) | {"min_rate": max(model.min_rate, 1e-5)}


@cache
def _preset(name: str, cutoff: object) -> dict[str, Any]:
    return training_settings(seq2seq_model(name, {}, cutoff, ""))


def presets_followed(run: Seq2SeqRun) -> set[str]:
    if run.condition not in (roles.with_eos(), roles.without_eos()):
        return set()
    model = training_settings(run.model)
    alike = (name for name, values in presets().items() if values["kind"] == run.model.kind)
    return {name for name in alike if _preset(name, run.data.cutoff) == model}
