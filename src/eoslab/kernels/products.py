"""Products of a batch's rows with small matrices, which the tiles of `matmul` do faster than BLAS.

The result's width is a multiple of 16.
"""

import numpy as np

from eoslab.kernels.jit import kernel
from eoslab.kernels.matmul import LANES, add_product
from eoslab.kernels.vectors import entry, filled, load, store

_MATRIX = "f4[:, ::1]"
_ROWS, _TERMS = 48, 128  # in a block that stays in cache: of the result, and of each sum


@kernel(f"void({_MATRIX}, {_MATRIX}, {_MATRIX}, {_MATRIX})")
def multiply(c: np.ndarray, a: np.ndarray, b: np.ndarray, bias: np.ndarray) -> None:
    """c = a @ b + bias, which has one row or none."""
    for first in range(0, len(c), _ROWS):
        block = c[first : first + _ROWS]
        for row in range(len(block)):
            for j in range(0, c.shape[1], LANES):
                store(block, row, j, load(bias, 0, j) if len(bias) else filled(0))
        add_product(block, a[first : first + _ROWS], b)


@kernel(f"void({_MATRIX}, {_MATRIX}, {_MATRIX})")
def sum_outer(c: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """c = a.T @ b, as a weight's gradient is."""
    for row in range(len(c)):
        for j in range(0, c.shape[1], LANES):
            store(c, row, j, filled(0))
    for first in range(0, len(a), _TERMS):
        add_product(c, a[first : first + _TERMS].T, b[first : first + _TERMS])


@kernel(f"void({_MATRIX}, {_MATRIX})")
def transpose(turned: np.ndarray, matrix: np.ndarray) -> None:
    """Fill the first columns of `turned`, a few rows of `matrix` at a time."""
    for first in range(0, len(matrix), 8):
        for j in range(matrix.shape[1]):
            for i in range(first, min(first + 8, len(matrix))):
                turned[np.uint64(j), np.uint64(i)] = entry(matrix, i, j)


NO_BIAS = np.empty((0, 0), np.float32)
