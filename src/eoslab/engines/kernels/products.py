"""Products of a batch's rows with small matrices, which the tiles of `matmul` do faster than BLAS.

The result's width is a multiple of 16. A matrix (K, N) is first packed into `panels` (N / 16, K, 16).
"""

import numpy as np

from eoslab.engines.kernels.jit import kernel
from eoslab.engines.kernels.matmul import LANES, add_product, add_products
from eoslab.engines.kernels.vectors import entry, filled, load, store

_MATRIX, _PANELS = "f4[:, ::1]", "f4[:, :, ::1]"
_ROWS, TERMS = 48, 128  # in a block that stays in cache: of the result, and of each sum


@kernel(f"void({_PANELS}, {_MATRIX})")
def pack(panels: np.ndarray, matrix: np.ndarray) -> None:
    for number in range(len(panels)):
        panel = panels[number]
        for k in range(len(matrix)):
            store(panel, k, 0, load(matrix, k, number * LANES))


@kernel(f"void({_PANELS}, {_MATRIX})")
def pack_transpose(panels: np.ndarray, matrix: np.ndarray) -> None:
    """Zeros fill what is left of the last panel."""
    for number in range(len(panels)):
        panel, rows = panels[number], matrix[number * LANES : (number + 1) * LANES]
        for k in range(len(panel)):
            store(panel, k, 0, filled(0))
            for lane in range(len(rows)):
                panel[np.uint64(k), np.uint64(lane)] = entry(rows, lane, k)


@kernel(f"void({_MATRIX}, {_MATRIX}, {_PANELS}, {_MATRIX})")
def multiply(c: np.ndarray, a: np.ndarray, panels: np.ndarray, bias: np.ndarray) -> None:
    """c = a @ the packed matrix + bias, which has one row or none."""
    for first in range(0, len(c), _ROWS):
        block = c[first : first + _ROWS]
        for row in range(len(block)):
            for j in range(0, c.shape[1], LANES):
                store(block, row, j, load(bias, 0, j) if len(bias) else filled(0))
        add_products(block, a[first : first + _ROWS], panels)


@kernel(f"void({_MATRIX}, {_MATRIX}, {_MATRIX}, {_MATRIX}, {_MATRIX})")
def sum_outer(c: np.ndarray, a: np.ndarray, b: np.ndarray, sums: np.ndarray, scratch: np.ndarray) -> None:
    """A weight's gradient, c = a.T @ b, and its bias's, `sums`, unless that has no row.

    `scratch` is (TERMS, 16).
    """
    for result in (c, sums):
        for row in range(len(result)):
            for j in range(0, c.shape[1], LANES):
                store(result, row, j, filled(0))
    for first in range(0, len(a), TERMS):
        terms = a[first : first + TERMS]
        for j in range(0, c.shape[1], LANES):
            total = filled(0)
            for k in range(len(terms)):
                line = load(b, first + k, j)
                store(scratch, k, 0, line)
                total += line
            if len(sums):
                store(sums, 0, j, load(sums, 0, j) + total)
            add_product(c, terms.T, scratch[: len(terms)], j)


NO_BIAS = np.empty((0, 0), np.float32)
