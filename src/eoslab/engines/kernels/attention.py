"""Multi-head attention over sequences that lie end to end, so that padding costs nothing.

Sequence s owns the rows `starts[s]:starts[s + 1]`. Scores are kept as (heads, keys, queries), with queries
along the vector's lanes, so that a softmax needs no sum across lanes. `bias` (heads, 2R) is added to them by
distance, with query minus key equal to zero at column R: it is the causal mask, ALiBi and T5's bias alike.
`scratch` is (3, at least the most keys and a head's width, as many columns as `chances`).
"""

import numpy as np

from eoslab.engines.kernels.jit import helper, kernel
from eoslab.engines.kernels.matmul import LANES
from eoslab.engines.kernels.rows import dropped
from eoslab.engines.kernels.vectors import entry, exp, filled, larger, load, load_first, store, store_first

_PART = "f4[:, :]"  # some columns of a matrix
_SHARED = f"{_PART}, {_PART}, {_PART}, i8[::1], i8[::1], f4[:, :, ::1], f4[:, :, ::1], i8, f4"


@helper
def _product(c: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """c = a @ b, four rows at a time so that their sums overlap. The last row may be done more than once."""
    last = len(a) - 1
    for j in range(0, b.shape[1], LANES):
        count = b.shape[1] - j
        for i0 in range(0, len(a), 4):
            i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
            c0 = c1 = c2 = c3 = filled(0)
            for k in range(len(b)):
                row = load_first(b, k, j, count)
                c0 += entry(a, i0, k) * row
                c1 += entry(a, i1, k) * row
                c2 += entry(a, i2, k) * row
                c3 += entry(a, i3, k) * row
            store_first(c, i0, j, c0, count)
            store_first(c, i1, j, c1, count)
            store_first(c, i2, j, c2, count)
            store_first(c, i3, j, c3, count)


@helper
def _scores(out: np.ndarray, keys: np.ndarray, queries: np.ndarray, turned: np.ndarray) -> None:
    """out = keys @ queries.T, with zeros up to a whole number of vectors."""
    count, width = queries.shape
    padded = -(-count // LANES) * LANES
    for d in range(width):
        store(turned, d, padded - LANES, filled(0))
    for i in range(count):
        for d in range(width):
            turned[np.uint64(d), np.uint64(i)] = entry(queries, i, d)
    _product(out, keys, turned[:width, :padded])


@kernel(f"void({_SHARED}, f4[:, ::1], f4[:, ::1])")
def forward(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    q_starts: np.ndarray,
    k_starts: np.ndarray,
    chances: np.ndarray,
    scratch: np.ndarray,
    key: int,
    rate: np.float32,
    bias: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out`, and `chances` (heads, all keys, the most queries rounded up) for the backward pass."""
    heads, keys, columns = chances.shape
    width, zero = q.shape[1] // heads, bias.shape[1] // 2
    scale, kept = np.float32(1 / np.sqrt(width)), scratch[1]
    for s in range(len(q_starts) - 1):
        q0, q1, k0, k1 = q_starts[s], q_starts[s + 1], k_starts[s], k_starts[s + 1]
        for h in range(heads):
            d0, d1, p = h * width, (h + 1) * width, chances[h, k0:k1]
            _scores(p, k[k0:k1, d0:d1], q[q0:q1, d0:d1], scratch[0])
            for i in range(0, q1 - q0, LANES):
                top, sums = filled(-np.inf), filled(0)
                for j in range(len(p)):
                    score = load(p, j, i) * scale + load(bias, h, zero + i - j)
                    store(p, j, i, score)
                    top = larger(top, score)
                for j in range(len(p)):
                    weight = exp(load(p, j, i) - top)
                    store(p, j, i, weight)
                    sums += weight
                inverse = 1 / sums
                for j in range(len(p)):
                    chance = load(p, j, i) * inverse
                    store(p, j, i, chance)
                    store(kept, j, i, dropped(chance, key + (h * keys + k0 + j) * columns + i, rate))
            _product(out[q0:q1, d0:d1], kept[: len(p), : q1 - q0].T, v[k0:k1, d0:d1])


@kernel(f"void({_SHARED}, f4[:, ::1], {_PART}, {_PART}, {_PART}, {_PART})")
def backward(
    q: np.ndarray,
    k: np.ndarray,
    v: np.ndarray,
    q_starts: np.ndarray,
    k_starts: np.ndarray,
    chances: np.ndarray,
    scratch: np.ndarray,
    key: int,
    rate: np.float32,
    d_bias: np.ndarray,
    d_out: np.ndarray,
    dq: np.ndarray,
    dk: np.ndarray,
    dv: np.ndarray,
) -> None:
    """Write `dq`, `dk` and `dv`, and add to `d_bias` unless it has no rows."""
    heads, keys, columns = chances.shape
    width, zero = q.shape[1] // heads, d_bias.shape[1] // 2
    scale, kept, ds = np.float32(1 / np.sqrt(width)), scratch[1], scratch[2]
    for s in range(len(q_starts) - 1):
        q0, q1, k0, k1 = q_starts[s], q_starts[s + 1], k_starts[s], k_starts[s + 1]
        for h in range(heads):
            d0, d1, p = h * width, (h + 1) * width, chances[h, k0:k1]
            _scores(ds, v[k0:k1, d0:d1], d_out[q0:q1, d0:d1], scratch[0])
            for i in range(0, q1 - q0, LANES):
                mean = filled(0)
                for j in range(len(p)):
                    chance = dropped(load(p, j, i), key + (h * keys + k0 + j) * columns + i, rate)
                    store(kept, j, i, chance)
                    mean += chance * load(ds, j, i)
                for j in range(len(p)):
                    d_score = load(kept, j, i) * load(ds, j, i) - load(p, j, i) * mean
                    store(ds, j, i, d_score * scale)
                    if len(d_bias):
                        store(d_bias, h, zero + i - j, load(d_bias, h, zero + i - j) + d_score)
            _product(dv[k0:k1, d0:d1], kept[: len(p), : q1 - q0], d_out[q0:q1, d0:d1])
            _product(dk[k0:k1, d0:d1], ds[: len(p), : q1 - q0], q[q0:q1, d0:d1])
            _product(dq[q0:q1, d0:d1], ds[: len(p), : q1 - q0].T, k[k0:k1, d0:d1])
