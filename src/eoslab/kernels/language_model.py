"""An LSTM language model over a few symbols, for 16 strings at a time, one to a vector lane.

With H units and V symbols the whole model is one matrix, `weights` (4H + V, H + V). At step t it takes
`inputs[t]`, the last state stacked on the one-hot symbol t, to `outputs[t]`, the gates stacked on the logits
of that same symbol. A lane past the end of its string has no symbol, and adds nothing to loss or gradient.

Buffers, for T steps: inputs (T + 1, H + V, 16), outputs (T, 4H + V, 16), cells (T + 1, 2, 16H).
"""

import numpy as np

from eoslab.kernels.cell import bounded_exp, cell_backward, cell_forward, clear
from eoslab.kernels.jit import helper, kernel
from eoslab.kernels.matmul import LANES, add_dots, add_product
from eoslab.kernels.vectors import filled, larger, load, store

_BLOCK = 32  # steps whose weight gradients are summed together, while they are still in cache


@helper
def _step(
    weights: np.ndarray,
    symbols: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    out: np.ndarray,
    cell_before: np.ndarray,
    cell_after: np.ndarray,
) -> None:
    hidden = cell_after.shape[1] // LANES
    for symbol in range(len(before) - hidden):
        for lane in range(LANES):
            before[hidden + symbol, lane] = symbols[lane] == symbol
    gates = out.reshape(-1)
    clear(gates)
    add_product(out, weights, before, 0)
    cell_forward(gates, cell_before[0], cell_after[0], cell_after[1], after.reshape(-1))


@helper
def _cross_entropy(
    logits: np.ndarray, one_hot: np.ndarray, eos_weight: np.float32, work: np.ndarray
) -> float:
    """Sum the loss over lanes, and replace `logits` (V, 16) with its gradient. EOS is the last symbol."""
    top, total, present, right = load(logits, 0, 0), filled(0), filled(0), filled(0)
    for symbol in range(len(logits)):
        row, hot = load(logits, symbol, 0), load(one_hot, symbol, 0)
        top, present, right = larger(row, top), present + hot, right + hot * row
    for symbol in range(len(logits)):
        row = bounded_exp(load(logits, symbol, 0) - top)
        store(logits, symbol, 0, row)
        total += row
    weight = present + (eos_weight - np.float32(1)) * load(one_hot, len(logits) - 1, 0)
    for symbol in range(len(logits)):
        store(logits, symbol, 0, (load(logits, symbol, 0) / total - load(one_hot, symbol, 0)) * weight)
    for number, vector in enumerate((weight, weight * (top - right), total)):
        store(work, number, 0, vector)
    loss, product = 0.0, 1.0  # one logarithm serves all lanes whose weight is 1
    for lane in range(LANES):
        loss += work[1, lane]
        if work[0, lane] == 1:
            product *= work[2, lane]
        elif work[0, lane]:
            loss += work[0, lane] * np.log(work[2, lane])
    return loss + np.log(product)


@kernel("f8(f4[:, ::1], u1[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4, f4[:, ::1])")
def forward(
    weights: np.ndarray,
    symbols: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    cells: np.ndarray,
    eos_weight: np.float32,
    work: np.ndarray,
) -> float:
    """The summed loss of `symbols` (T, 16), all but the first predicted. `work` is (3, 16)."""
    hidden = cells.shape[2] // LANES
    loss = 0.0
    for t in range(len(symbols)):
        _step(weights, symbols[t], inputs[t], inputs[t + 1], outputs[t], cells[t], cells[t + 1])
        if t:
            loss += _cross_entropy(outputs[t, 4 * hidden :], inputs[t, hidden:], eos_weight, work)
    clear(outputs[0, 4 * hidden :].reshape(-1))
    return loss


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, :, ::1])")
def backward(
    weights: np.ndarray,
    gradient: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    cells: np.ndarray,
    carried: np.ndarray,
) -> None:
    """Add the gradient of the loss that `forward` left in the buffers. `carried` is (2, H, 16)."""
    dh, dc = carried[0].reshape(-1), carried[1].reshape(-1)
    clear(carried.reshape(-1))
    back = weights.T[: carried.shape[1]]
    for t in range(len(outputs) - 1, -1, -1):
        cell_backward(outputs[t].reshape(-1), cells[t, 0], cells[t + 1, 1], dh, dc)
        clear(dh)
        add_product(carried[0], back, outputs[t], 0)
        if t % _BLOCK == 0:
            end = min(t + _BLOCK, len(outputs))
            add_dots(gradient.T, inputs[t:end], outputs[t:end])


@kernel("void(f4[:, ::1], u1[:, ::1], f4[:, :, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, :, ::1])")
def read(
    weights: np.ndarray,
    symbols: np.ndarray,
    inputs: np.ndarray,
    out: np.ndarray,
    cells: np.ndarray,
    states: np.ndarray,
) -> None:
    """Fill `states` (strings, T, H) with the state after each symbol. The zeroed buffers hold two steps."""
    for t in range(len(symbols)):
        now, then = t % 2, 1 - t % 2
        _step(weights, symbols[t], inputs[now], inputs[then], out, cells[now], cells[then])
        for lane in range(len(states)):
            for unit in range(states.shape[2]):
                states[lane, t, unit] = inputs[then, unit, lane]


@kernel("void(f4[::1], f4[::1], f4[:, ::1])")
def advance(gates: np.ndarray, cell: np.ndarray, after: np.ndarray) -> None:
    """Take a step of N units from their `gates` (4N). `after` (3, N) gets the state, cell and its tanh."""
    cell_forward(gates, cell, after[1], after[2], after[0])
