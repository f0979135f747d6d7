"""Composed table look-ups, after Liška, Kruszewski and Baroni (2018).

If table t1 maps 011 to 110 and t2 maps 110 to 000, then `011 t1 t2` becomes `011 110 000`.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.specs.numbers import Count, Few, Size


@registry.task("lookup")
def lookup(
    rng: np.random.Generator,
    size: Size = 20_000,
    shortest: Few = 1,
    longest: Few = 12,
    tables: Few = 8,
    bits: Annotated[Count, Field(le=12)] = 3,
) -> Iterator[tuple[str, str]]:
    """From `shortest` to `longest` look-ups in `tables` random permutations of the strings of `bits` bits."""
    if shortest > longest:
        raise EoslabError(f"task_options: shortest ({shortest}) is more than longest ({longest}).")
    mappings = [rng.permutation(2**bits) for _ in range(tables)]
    for steps in rng.integers(shortest, longest, size, endpoint=True):
        chosen = rng.integers(tables, size=steps)
        values = [rng.integers(2**bits)]
        for table in chosen:
            values.append(mappings[table][values[-1]])
        words = [f"{value:0{bits}b}" for value in values]
        yield " ".join([words[0], *(f"t{table + 1}" for table in chosen)]), " ".join(words)
