"""Applies a condition to a run's targets."""

import numpy as np

from eoslab.core import registry
from eoslab.core.part_inputs import Targets


def conditioned(
    name: str, tokens: np.ndarray, lengths: np.ndarray, shortest: int, seed: list[int], words: int
) -> Targets:
    """Ids lie below `words`."""
    condition = registry.conditions[name]
    count = len(lengths)
    targets = Targets(tokens, lengths.copy(), np.full(count, condition.eos), shortest)
    if condition.define(targets, np.random.default_rng([*seed, *b"cut"])) is not None:
        raise condition.fault("should change its targets in place, and return nothing")
    ids, kept, eos = map(np.asarray, (targets.tokens, targets.lengths, targets.eos))
    if (ids.shape, kept.shape, eos.shape) != (tokens.shape, (count,), (count,)):
        raise condition.fault("should keep the shapes of `tokens`, `lengths` and `eos`")
    if kept.dtype.kind not in "iu" or not ((kept >= 1) & (kept <= lengths)).all():
        raise condition.fault("should leave each target a whole number of its tokens, and at least one")
    if eos.dtype != bool and not np.isin(eos, (0, 1)).all():
        raise condition.fault("should leave `eos` true or false for each target")
    if condition.origin:  # Dyck's largest sets are too large to check for nothing
        used = ids[np.arange(ids.shape[1]) < kept[:, None]]
        if ids.dtype.kind not in "iu" or used.min() < 0 or used.max() >= words:
            raise condition.fault(f"should leave in `tokens` whole numbers from 0 to {words - 1}")
    return Targets(ids.astype(tokens.dtype, copy=False), kept, eos.astype(bool), shortest)
