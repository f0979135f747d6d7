"""Put distinct symbols in order: `3 1 4` becomes `1 3 4`."""

import numpy as np

from eoslab.core import registry
from eoslab.core.specs.numbers import Length
from eoslab.tasks._symbols import distinct, numerals, spelled


@registry.task("sort", by_length=True, words=numerals)
def sort(rng: np.random.Generator, length: int, symbols: Length = 150) -> tuple[str, str]:
    """As in Huang et al. (2024)."""
    numbers = distinct(rng, length, symbols)
    return spelled(numbers, symbols), spelled(np.sort(numbers), symbols)
