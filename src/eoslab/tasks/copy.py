"""Repeat the source: `3 1 4` becomes `3 1 4`."""

from collections.abc import Iterator

import numpy as np

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.specs.numbers import Few, Size
from eoslab.tasks._symbols import numerals, spelled, uniform


def draw(rng: np.random.Generator, length: int, symbols: Few = 10) -> tuple[str, str]:
    text = spelled(uniform(rng, length, symbols), symbols)
    return text, text


@registry.task("copy", by_length=draw, words=numerals)
def copy(
    rng: np.random.Generator, size: Size = 20_000, shortest: Few = 1, longest: Few = 30, symbols: Few = 10
) -> Iterator[tuple[str, str]]:
    """`size` strings, whose lengths are uniform from `shortest` to `longest`."""
    if shortest > longest:
        raise EoslabError(f"task_options: shortest ({shortest}) is more than longest ({longest}).")
    for length in rng.integers(shortest, longest, size, endpoint=True):
        text = " ".join(map(str, rng.integers(symbols, size=length)))
        yield text, text
