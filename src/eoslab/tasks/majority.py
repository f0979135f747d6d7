"""Name the commoner bit: `1 0 1` becomes `1`."""

import numpy as np

from eoslab.core import registry


@registry.task("majority", by_length=True, words=("0", "1"))
def majority(rng: np.random.Generator, length: int) -> tuple[str, str]:
    """The count of zeros is uniform, but never makes a tie, as in Huang et al. (2024)."""
    while 2 * (zeros := int(rng.random() * (length + 1))) == length:
        pass
    bits = ["0"] * zeros + ["1"] * (length - zeros)
    rng.shuffle(bits)
    return " ".join(bits), "0" if 2 * zeros > length else "1"
