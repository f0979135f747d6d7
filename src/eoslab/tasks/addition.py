"""Add two numbers, a digit a token: `5 7 + 6 8` becomes `1 2 5`."""

from collections.abc import Iterator

import numpy as np

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.specs.numbers import Few, Size


def _written(number: int, backwards: bool, digits: int = 0) -> str:
    return " ".join(str(number).zfill(digits)[:: -1 if backwards else 1])


def _pair(first: int, second: int, backwards: bool, padded: bool) -> tuple[str, str]:
    source = f"{_written(first, backwards)} + {_written(second, backwards)}"
    return source, _written(first + second, backwards, len(str(first)) + 1 if padded else 0)


def draw(
    rng: np.random.Generator, length: int, backwards: bool = False, padded: bool = False
) -> tuple[str, str]:
    """Both operands have `length` digits."""
    lowest = 10 ** (length - 1) if length > 1 else 0
    count = 10**length - lowest
    # With 64 bits more than `count` squared has, the remainders are as good as uniform.
    bits = int.from_bytes(rng.bit_generator.random_raw(length // 9 + 2).tobytes(), "little")
    first, second = divmod(bits % count**2, count)
    return _pair(lowest + first, lowest + second, backwards, padded)


@registry.task("addition", by_length=draw, words=tuple("0123456789+"))
def addition(
    rng: np.random.Generator,
    size: Size = 40_000,
    shortest: Few = 1,
    longest: Few = 10,
    backwards: bool = False,
    padded: bool = False,
) -> Iterator[tuple[str, str]]:
    """Both operands have n digits, from `shortest` to `longest`, so the source has 2n + 1 tokens.

    With `backwards`, every number starts with its units, which is the order in which carries arise. With
    `padded`, every sum has n + 1 digits, which gives its length away.
    """
    if shortest > longest:
        raise EoslabError(f"task_options: shortest ({shortest}) is more than longest ({longest}).")

    def operand(digits: int) -> int:
        return int(
            "".join(map(str, [rng.integers(1 if digits > 1 else 0, 10), *rng.integers(10, size=digits - 1)]))
        )

    for digits in rng.integers(shortest, longest, size, endpoint=True):
        first = operand(digits)
        second = operand(digits)
        yield _pair(first, second, backwards, padded)
