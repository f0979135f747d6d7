"""The conditions: each is one change to what a model is trained on."""

import numpy as np

from eoslab.core import registry
from eoslab.core.part_inputs import Targets


@registry.condition("eos", title="+EOS", eos=True)
def eos(targets: Targets, rng: np.random.Generator) -> None:
    """Every target ends in EOS."""


@registry.condition("no_eos", title="-EOS", eos=False)
def no_eos(targets: Targets, rng: np.random.Generator) -> None:
    """No target ends in EOS."""


@registry.condition("random_cutoff", title="-EOS+Random cutoff", eos=False)
def random_cutoff(targets: Targets, rng: np.random.Generator) -> None:
    """No EOS, and each target is cut at a random length."""
    targets.lengths = rng.integers(max(targets.shortest - 1, 1), targets.lengths, endpoint=True)


@registry.condition("adversarial", title="+EOS+Adversary", eos=True, adversary=True)
def adversarial(targets: Targets, rng: np.random.Generator) -> None:
    """EOS, and a loss that keeps position out of the state."""
