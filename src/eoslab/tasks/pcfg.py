"""The string operations of Hupkes, Dankers, Mul and Bruni (2020), in prefix notation.

`append swap_first_last A1 B2 C3 , repeat D4` becomes `C3 B2 A1 D4 D4`. The operations are theirs, but the
distribution of programs is eoslab's, so scores cannot be compared with those on their files.
"""

from collections.abc import Callable, Iterator
from string import ascii_uppercase
from typing import Annotated

import numpy as np
from pydantic import Field

from eoslab.core import registry
from eoslab.core.specs.numbers import Count, Few, Size

Words = list[str]
UNARY: dict[str, Callable[[Words], Words]] = {
    "copy": lambda x: x,
    "reverse": lambda x: x[::-1],
    "shift": lambda x: x[1:] + x[:1],
    "echo": lambda x: x + x[-1:],
    "swap_first_last": lambda x: x[-1:] + x[1:-1] + x[:1] if len(x) > 1 else x,
    "repeat": lambda x: x + x,
}
BINARY: dict[str, Callable[[Words, Words], Words]] = {
    "append": lambda x, y: x + y,
    "prepend": lambda x, y: y + x,
    "remove_first": lambda x, y: y,
    "remove_second": lambda x, y: x,
}


def interpret(program: str) -> str:
    """Read from the right, each comma starts a string, and each operation takes those that it needs."""
    stack: list[Words] = [[]]
    for word in reversed(program.split()):
        if word in UNARY:
            stack.append(UNARY[word](stack.pop()))
        elif word in BINARY:
            stack.append(BINARY[word](stack.pop(), stack.pop()))
        else:
            stack.append([] if word == "," else [word, *stack.pop()])
    (result,) = stack
    return " ".join(result)


@registry.task("pcfg")
def pcfg(
    rng: np.random.Generator,
    size: Size = 40_000,
    operations: Annotated[Count, Field(le=100)] = 8,
    longest_string: Few = 5,
    symbols: Few = 520,
) -> Iterator[tuple[str, str]]:
    """Programs of up to `operations` operations, on strings of up to `longest_string` symbols."""
    names = [*UNARY, *BINARY]
    alphabet = [f"{ascii_uppercase[n % 26]}{n // 26 + 1}" for n in range(symbols)]

    def program(count: int) -> str:
        if not count:
            return " ".join(alphabet[n] for n in rng.integers(symbols, size=rng.integers(longest_string) + 1))
        name = names[rng.integers(len(names))]
        if name in UNARY:
            return f"{name} {program(count - 1)}"
        first = int(rng.integers(count))
        return f"{name} {program(first)} , {program(count - 1 - first)}"

    for count in rng.integers(operations, size=size) + 1:
        yield (text := program(count)), interpret(text)
