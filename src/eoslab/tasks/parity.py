"""Say whether the count of ones is odd: `1 0 1` becomes `0`."""

import numpy as np

from eoslab.core import registry
from eoslab.tasks._symbols import spelled, uniform


@registry.task("parity", by_length=True, words=("0", "1"))
def parity(rng: np.random.Generator, length: int) -> tuple[str, str]:
    """Each bit is a fair coin."""
    text = spelled(uniform(rng, length, 2), 2)
    return text, str(text.count("1") % 2)
