"""What the tasks on strings of numbered symbols share."""

from functools import cache

import numpy as np

from eoslab.core.errors import EoslabError


def numerals(symbols: int, **_: object) -> list[str]:
    """The `words` of a task with the option `symbols`."""
    return [str(number) for number in range(symbols)]


@cache
def _spellings(symbols: int) -> np.ndarray:
    return np.array(numerals(symbols), object)


def spelled(numbers: np.ndarray, symbols: int) -> str:
    return " ".join(_spellings(symbols)[numbers].tolist())


def uniform(rng: np.random.Generator, length: int, symbols: int) -> np.ndarray:
    """As `rng.integers` would, in a third of its time."""
    return (rng.random(length) * symbols).astype(int)


def distinct(rng: np.random.Generator, length: int, symbols: int) -> np.ndarray:
    if length > symbols:
        raise EoslabError(
            f"{symbols} symbols cannot fill a length of {length} without repeats. Raise `symbols`."
        )
    return rng.permutation(symbols)[:length]
