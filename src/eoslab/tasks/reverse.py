"""Say the source backwards: `3 1 4` becomes `4 1 3`."""

from collections.abc import Iterator

import numpy as np

from eoslab.core import registry
from eoslab.core.specs.numbers import Few, Size
from eoslab.tasks._symbols import numerals, spelled, uniform
from eoslab.tasks.copy import copy


def draw(rng: np.random.Generator, length: int, symbols: Few = 10) -> tuple[str, str]:
    numbers = uniform(rng, length, symbols)
    return spelled(numbers, symbols), spelled(numbers[::-1], symbols)


@registry.task("reverse", by_length=draw, words=numerals)
def reverse(
    rng: np.random.Generator, size: Size = 20_000, shortest: Few = 1, longest: Few = 30, symbols: Few = 10
) -> Iterator[tuple[str, str]]:
    """The strings of `copy`."""
    for text, _ in copy(rng, size, shortest, longest, symbols):
        yield text, " ".join(text.split()[::-1])
