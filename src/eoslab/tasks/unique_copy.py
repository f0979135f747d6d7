"""Repeat a string in which no symbol comes twice: `3 1 4` becomes `3 1 4`."""

import numpy as np

from eoslab.core import registry
from eoslab.core.specs.numbers import Length
from eoslab.tasks._symbols import distinct, numerals, spelled


@registry.task("unique_copy", by_length=True, words=numerals)
def unique_copy(rng: np.random.Generator, length: int, symbols: Length = 150) -> tuple[str, str]:
    """As in Huang et al. (2024)."""
    text = spelled(distinct(rng, length, symbols), symbols)
    return text, text
