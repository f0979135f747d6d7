"""Applies a condition to a run's targets."""

import numpy as np

from eoslab.core import registry
from eoslab.core.part_inputs import Targets


def conditioned(name: str, tokens: np.ndarray, lengths: np.ndarray, shortest: int, seed: int) -> Targets:
    condition = registry.conditions[name]
    count = len(lengths)
    targets = Targets(tokens, lengths.copy(), np.full(count, condition.eos), shortest)
    shape = tokens.shape
    if condition.define(targets, np.random.default_rng([seed, *b"cut"])) is not None:
        raise condition.fault("should change its targets in place, and return nothing")
    kept = np.asarray(targets.lengths)
    eos = np.asarray(targets.eos)
    if (targets.tokens.shape, kept.shape, eos.shape) != (shape, (count,), (count,)):
        raise condition.fault("should keep the shapes of `tokens`, `lengths` and `eos`")
    if kept.dtype.kind not in "iu" or not ((kept >= 1) & (kept <= lengths)).all():
        raise condition.fault("should leave each target a whole number of its tokens, and at least one")
    return Targets(targets.tokens, kept, eos.astype(bool), shortest)
