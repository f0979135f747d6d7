"""Say the source backwards: `3 1 4` becomes `4 1 3`."""

from collections.abc import Iterator

import numpy as np

from eoslab.core import registry
from eoslab.core.specs.numbers import Few, Size
from eoslab.tasks.copy import copy


@registry.task("reverse")
def reverse(
    rng: np.random.Generator, size: Size = 20_000, shortest: Few = 1, longest: Few = 30, symbols: Few = 10
) -> Iterator[tuple[str, str]]:
    """The strings of `copy`."""
    for text, _ in copy(rng, size, shortest, longest, symbols):
        yield text, " ".join(text.split()[::-1])
