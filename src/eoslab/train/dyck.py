"""Trains a Dyck language model."""

from pathlib import Path
from types import ModuleType

import numpy as np

from eoslab import registry
from eoslab.data.dyck import PAD
from eoslab.files import Arrays, read_arrays
from eoslab.specs import DyckRun
from eoslab.train import loop
from eoslab.train.conditions import conditioned
from eoslab.train.record import Recorder


def initial_weights(run: DyckRun) -> Arrays:
    """PyTorch's default distributions, drawn with NumPy so that both engines start from the same weights."""
    hidden, symbols = run.model.hidden, 2 * run.data.bracket_types + 1
    rng = np.random.default_rng([run.seed, *b"weights"])
    shapes = {
        "lstm.weight_ih_l0": (4 * hidden, hidden),
        "lstm.weight_hh_l0": (4 * hidden, hidden),
        "lstm.bias_ih_l0": (4 * hidden,),
        "lstm.bias_hh_l0": (4 * hidden,),
        "output.weight": (symbols, hidden),
        "output.bias": (symbols,),
    }
    weights = {"embedding.weight": rng.standard_normal((symbols, hidden))}
    weights |= {name: rng.uniform(-1, 1, shape) / np.sqrt(hidden) for name, shape in shapes.items()}
    return {name: array.astype(np.float32) for name, array in weights.items()}


def engine(run: DyckRun) -> ModuleType:
    """The module with the run's `Learner` and `hidden_states`. The fused one needs no torch."""
    if run.model.engine == "fused":
        from eoslab.models import dyck_fused

        return dyck_fused
    from eoslab.models import dyck_torch

    return dyck_torch


def apply_condition(strings: np.ndarray, run: DyckRun, testing: bool = False) -> np.ndarray:
    """Rewrite `strings` in place, in the run's format. Test strings only gain the condition's EOS."""
    lengths = strings.argmax(axis=1)  # the first PAD, which is the largest symbol
    eos = np.full(len(strings), registry.conditions[run.condition].eos)
    if not testing:
        targets = conditioned(run.condition, strings, lengths, run.data.train_lengths[0], run.seed)
        strings, lengths, eos = targets.tokens, targets.lengths, targets.eos
    for column in range(lengths.min(), strings.shape[1]):
        strings[lengths <= column, column] = PAD
    strings[eos, lengths[eos]] = 2 * run.data.bracket_types
    return strings


def train(weights: Path, spec: DyckRun, strings: Path, device: str = "cpu") -> None:
    recorder, (parts, _) = Recorder(weights, spec), read_arrays(strings)
    sizes = parts["train"].argmax(axis=1)
    training, valid = (apply_condition(parts[name], spec) for name in ("train", "valid"))
    data = loop.Data(sizes, training.__getitem__, np.array_split(valid, -(-len(valid) // 512)))
    learner = engine(spec).Learner(spec, initial_weights(spec), device)
    best, log = loop.train(spec, learner, data, weights.parent)
    recorder.finish(best, None, log, device)
