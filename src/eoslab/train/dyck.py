"""Trains a Dyck language model."""

from importlib import import_module
from pathlib import Path

import numpy as np

from eoslab.data.dyck import PAD
from eoslab.files import Arrays, read_arrays
from eoslab.models.engines import training_module
from eoslab.specs import DyckRun
from eoslab.train import loop, record
from eoslab.train.conditions import CONDITIONS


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


def apply_condition(strings: np.ndarray, run: DyckRun, cut: bool = True) -> np.ndarray:
    """Rewrite `strings` in place, in the run's format. Test strings are never `cut`."""
    condition = CONDITIONS[run.condition]
    lengths = strings.argmax(axis=1)  # the first PAD, which is the largest symbol
    if cut:
        lengths = condition.lengths(lengths, run.data.train_lengths[0], run.seed)
    for column in range(lengths.min(), strings.shape[1]):
        strings[lengths <= column, column] = PAD
    if condition.ends_in_eos:
        strings[np.arange(len(strings)), lengths] = 2 * run.data.bracket_types
    return strings


def train(output: Path, run: DyckRun, data: Path, device: str = "cpu") -> None:
    parts, _ = read_arrays(data)
    sizes = parts["train"].argmax(axis=1)
    strings, valid = (apply_condition(parts[name], run) for name in ("train", "valid"))
    task = loop.Task(sizes, strings.__getitem__, np.array_split(valid, -(-len(valid) // 512)))
    learner = import_module(training_module(run.model)).Learner(run, initial_weights(run), device)
    weights, log = loop.train(run, learner, task, output.parent)
    record.finish(output, run, weights, None, log, device)
