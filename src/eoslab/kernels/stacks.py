"""Follows the stack along Dyck strings."""

import numpy as np

from eoslab.kernels.jit import kernel


@kernel("void(u1[:, :], i8, i2[:, ::1], u1[:, ::1], i4[:, ::1], i4[::1])")
def follow(
    strings: np.ndarray,
    types: int,
    height: np.ndarray,
    top: np.ndarray,
    distance: np.ndarray,
    opened: np.ndarray,
) -> None:
    """Fill the fields of `score.stacks.Stacks`. `opened` has room for the stack, over a zero."""
    for row in range(len(strings)):
        level = 0
        for t in range(strings.shape[1]):
            level += 1 if strings[row, t] < types else -1 if strings[row, t] < 2 * types else 0
            if strings[row, t] < types:
                opened[level] = t
            height[row, t], top[row, t], distance[row, t] = (
                level,
                strings[row, opened[level]],
                t + 1 - opened[level],
            )
