"""The LSTM cell over flat arrays, in loops that vectorise. Gates are in PyTorch's order: i, f, g, o."""

import math

import numpy as np

from eoslab.kernels.jit import helper, scalar

ONE, TWO = np.float32(1), np.float32(2)
_LIMIT = np.float32(30)  # beyond this a sigmoid is within 1e-13 of 0 or 1
_LOG2_E, _LN_2 = np.float32(1 / math.log(2)), np.float32(math.log(2))
_ROUNDER = np.float32(2**23 + 127)  # adding it leaves a rounded, biased exponent in the low bits
_C2, _C3, _C4, _C5, _C6 = (np.float32(1 / math.factorial(n)) for n in range(2, 7))


@scalar
def exp(x: np.float32) -> np.float32:
    """e^x as 2^n e^r, with e^r from its series. The C library's version does not vectorise."""
    x = _LIMIT if x > _LIMIT else x
    x = -_LIMIT if x < -_LIMIT else x
    shifted = np.float32(x * _LOG2_E + _ROUNDER)
    r = x - (shifted - _ROUNDER) * _LN_2
    power = np.int32(shifted.view(np.int32) << 23).view(np.float32)
    return power * (ONE + r * (ONE + r * (_C2 + r * (_C3 + r * (_C4 + r * (_C5 + r * _C6))))))


@scalar
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(-x))


@scalar
def tanh(x: np.float32) -> np.float32:
    return ONE - TWO / (ONE + exp(x + x))


@helper
def cell_forward(
    gates: np.ndarray, c_before: np.ndarray, c: np.ndarray, tanh_c: np.ndarray, h: np.ndarray
) -> None:
    """Activate `gates` (4N or more) in place, and fill `c`, `tanh_c` and `h` (N)."""
    n = len(c)
    i, f, g, o = gates[:n], gates[n : 2 * n], gates[2 * n : 3 * n], gates[3 * n : 4 * n]
    for u in range(2 * n):
        gates[u] = sigmoid(gates[u])
    for u in range(n):
        g[u] = tanh(g[u])
    for u in range(n):
        o[u] = sigmoid(o[u])
    for u in range(n):
        c[u] = f[u] * c_before[u] + i[u] * g[u]
    for u in range(n):
        tanh_c[u] = tanh(c[u])
    for u in range(n):
        h[u] = o[u] * tanh_c[u]


@helper
def cell_backward(
    gates: np.ndarray, c_before: np.ndarray, tanh_c: np.ndarray, dh: np.ndarray, dc: np.ndarray
) -> None:
    """Replace activated `gates` with the gradients of their inputs, and carry `dc` one step back."""
    n = len(tanh_c)
    i, f, g, o = gates[:n], gates[n : 2 * n], gates[2 * n : 3 * n], gates[3 * n : 4 * n]
    for u in range(n):
        through, squashed, out = dh[u] * o[u], tanh_c[u], o[u]
        dc[u] += through * (ONE - squashed * squashed)
        o[u] = through * squashed * (ONE - out)
    for u in range(n):
        through, gate, new = dc[u] * i[u], i[u], g[u]
        i[u] = through * new * (ONE - gate)
        g[u] = through * (ONE - new * new)
    for u in range(n):
        through = dc[u] * f[u]
        f[u] = through * c_before[u] * (ONE - f[u])
        dc[u] = through


@helper
def clear(values: np.ndarray) -> None:
    for u in range(len(values)):
        values[u] = 0
