"""The conditions: each is one change to what a model is trained on."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Condition:
    ends_in_eos: bool
    cuts: bool = False
    adversary: bool = False  # an extra loss, in `models.adversary`

    def lengths(self, lengths: np.ndarray, shortest: int, seed: int) -> np.ndarray:
        """How many tokens of each target are kept, given the `shortest` that the task allows."""
        if not self.cuts:
            return lengths
        return np.random.default_rng([seed, *b"cut"]).integers(max(shortest - 1, 1), lengths, endpoint=True)


CONDITIONS = {
    "eos": Condition(ends_in_eos=True),
    "no_eos": Condition(ends_in_eos=False),
    "random_cutoff": Condition(ends_in_eos=False, cuts=True),
    "adversarial": Condition(ends_in_eos=True, adversary=True),
}
