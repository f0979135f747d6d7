"""The blocks of a pre-norm Transformer, each with its backward pass, for the CPU and without autograd.

The real tokens of all of a step's batches lie end to end as rows. A block returns its output with a function
that takes the output's gradient, and writes its weights' gradients. Matrices are (outputs, inputs), but for
a feed-forward block's second, which is turned so that both have a row for each hidden unit.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eoslab.core.files import Arrays
from eoslab.engines.fused_learner import aligned_zeros
from eoslab.engines.kernels import attention, gelu, products, rows, sparse
from eoslab.engines.kernels.matmul import LANES

Backward = Callable[[np.ndarray], np.ndarray]
Result = tuple[np.ndarray, Backward]
_NONE = np.empty((0, 0), np.float32)
_SPARSE_BELOW = 0.3  # of hidden units active; above that, dense products are faster
_BLAS_FROM = 128 * 128  # entries in a matrix of weights
_MASKED = -1e30


class Sequences(NamedTuple):
    tokens: np.ndarray
    positions: np.ndarray
    starts: np.ndarray
    longest: int

    @classmethod
    def of(cls, padded: Sequence[np.ndarray], real: Sequence[np.ndarray]) -> "Sequences":
        """The `real` tokens of each batch, row by row."""
        lengths = np.concatenate([mask.sum(axis=1) for mask in real])
        starts = np.concatenate([[0], lengths.cumsum()])
        tokens = np.concatenate([batch[mask] for batch, mask in zip(padded, real, strict=True)])
        return cls(tokens, np.arange(len(tokens)) - starts[:-1].repeat(lengths), starts, int(lengths.max()))


def distances(reach: int) -> np.ndarray:
    """Query less key, for each column of a table of biases for sequences of at most `reach` tokens."""
    return np.arange(-reach - LANES, reach + LANES)


def bias_table(heads: int, reach: int, causal: bool) -> np.ndarray:
    return np.tile(np.where(causal & (distances(reach) < 0), np.float32(_MASKED), np.float32(0)), (heads, 1))


class Memory:
    """Hands out aligned buffers, and the same ones in every step, so that they stay in the CPU's cache."""

    def __init__(self) -> None:
        self._store, self._used = aligned_zeros(2**18), 0

    def reset(self) -> None:
        self._used = 0

    def take(self, count: int, width: int) -> np.ndarray:
        start, size = self._used, count * width
        self._used += size + -size % LANES
        if self._used > len(self._store):
            self._store = aligned_zeros(2 * self._used)
        return self._store[start : start + size].reshape(count, width)


class Blocks:
    """One pass over one set of sequences. Without `rng` there is no dropout."""

    norm_epsilon = 1e-6

    def __init__(
        self, w: Arrays, dw: Arrays, memory: Memory, dropout: float, rng: np.random.Generator | None
    ):
        memory.reset()
        self.w, self.dw, self.take, self._rng = w, dw, memory.take, rng
        self._rate, self._scratch = np.float32(dropout if rng else 0), self.take(products.TERMS, LANES)

    def _dropout(self) -> tuple[int, np.float32]:
        return (self._rng.bit_generator.random_raw() >> 32 if self._rng and self._rate else 0), self._rate

    def _product(self, x: np.ndarray, matrix: np.ndarray, bias: np.ndarray = _NONE) -> np.ndarray:
        y = self.take(len(x), matrix.shape[1])
        if _is_small(matrix):
            panels = self.take(*matrix.shape).reshape(-1, len(matrix), LANES)
            if matrix.flags.c_contiguous:
                products.pack(panels, matrix)
            else:
                products.pack_transpose(panels, matrix.T)
            products.multiply(y, x, panels, bias)
        else:
            np.matmul(x, matrix, out=y)
            if len(bias):
                y += bias
        return y

    def _gradient(self, name: str, left: np.ndarray, right: np.ndarray) -> None:
        if _is_small(self.dw[name]):
            products.sum_outer(self.dw[name], left, right, _NONE, self._scratch)
        else:
            np.matmul(left.T, right, out=self.dw[name])

    def embed(self, name: str, tokens: np.ndarray, scale: float, added: np.ndarray | None) -> Result:
        """The backward function returns the gradient of what was `added` for each token's position."""
        x, dropout = self.take(len(tokens), self.w[name].shape[1]), self._dropout()
        np.multiply(self.w[name][tokens], np.float32(scale), out=x)
        if added is not None:
            x += added
        nothing = np.zeros((1, x.shape[1]), np.float32)
        rows.finish(x, nothing, _NONE, *dropout)

        def backward(d: np.ndarray) -> np.ndarray:
            rows.finish_backward(d, d, nothing, *dropout)
            rows.gather_rows(self.dw[name], tokens, d, scale)
            return d

        return x, backward

    def keep(self, x: np.ndarray, chosen: np.ndarray) -> Result:
        def backward(d: np.ndarray) -> np.ndarray:
            (dx := aligned_zeros(*x.shape))[chosen] = d
            return dx

        return x[chosen], backward

    def project(self, name: str, x: np.ndarray, biased: bool = True) -> Result:
        """Unless it is `biased`, its bias is left to `residual`."""
        matrix = self.w[f"{name}.weight"]
        y = self._product(x, matrix.T, self.w[f"{name}.bias"] if biased else _NONE)

        def backward(dy: np.ndarray) -> np.ndarray:
            self._gradient(f"{name}.weight", dy, x)
            if biased:
                np.matmul(np.ones((1, len(dy)), np.float32), dy, out=self.dw[f"{name}.bias"])
            return self._product(dy, matrix)

        return y, backward

    def normalise(self, name: str, x: np.ndarray) -> tuple[np.ndarray, Callable[..., np.ndarray]]:
        """The backward function adds to a second argument, if it is given one."""
        gain, bias = f"{name}.weight", f"{name}.bias"
        y, moments = self.take(*x.shape), self.take(len(x), 2)
        rows.normalise(x, self.w[gain], self.w[bias], y, moments, self.norm_epsilon)

        def backward(dy: np.ndarray, dx: np.ndarray | None = None) -> np.ndarray:
            dx = aligned_zeros(*x.shape) if dx is None else dx
            rows.normalise_backward(x, self.w[gain], moments, dy, dx, self.dw[gain], self.dw[bias])
            return dx

        return y, backward

    def residual(self, name: str, x: np.ndarray, branch: Callable[[str, np.ndarray], Result]) -> Result:
        """x + dropout(branch(normalised x) + the bias of `<name>.out`)."""
        normalised, through_norm = self.normalise(f"{name}.norm", x)
        y, through_branch = branch(name, normalised)
        dropout, bias = self._dropout(), f"{name}.out.bias"
        rows.finish(y, self.w[bias], x, *dropout)

        def backward(d: np.ndarray) -> np.ndarray:
            rows.finish_backward(d, dy := self.take(*d.shape), self.dw[bias], *dropout)
            return through_norm(through_branch(dy), d)

        return y, backward

    def _attend(
        self, name: str, parts: list[np.ndarray], asking: Sequences, asked: Sequences, bias: np.ndarray
    ) -> tuple[np.ndarray, Callable[[np.ndarray, list[np.ndarray], np.ndarray], None]]:
        """`parts` are the queries, keys and values."""
        (count, width), heads = parts[0].shape, len(bias)
        columns, height = asking.longest + -asking.longest % LANES, max(asked.longest, width // heads)
        chances = self.take(heads * len(parts[1]), columns).reshape(heads, -1, columns)
        scratch = self.take(3 * height, columns).reshape(3, height, columns)
        shared = *parts, asking.starts, asked.starts, chances, scratch, *self._dropout()
        attention.forward(*shared, bias, mixed := self.take(count, width))
        y, through_out = self.project(f"{name}.out", mixed, biased=False)
        return y, lambda dy, d_parts, d_bias: attention.backward(*shared, d_bias, through_out(dy), *d_parts)

    def self_attention(
        self,
        name: str,
        x: np.ndarray,
        sequences: Sequences,
        bias: np.ndarray,
        d_bias: np.ndarray = _NONE,
        turns: np.ndarray | None = None,
    ) -> Result:
        """`turns` are complex numbers by which each token's queries and keys are rotated, two units each."""
        joined, through_in = self.project(f"{name}.qkv", x)
        if turns is not None:
            _rotate(joined, turns)
        y, through_attention = self._attend(name, _split(joined, 3), sequences, sequences, bias)

        def backward(dy: np.ndarray) -> np.ndarray:
            through_attention(dy, _split(d_joined := self.take(*joined.shape), 3), d_bias)
            if turns is not None:
                _rotate(d_joined, turns.conj())
            return through_in(d_joined)

        return y, backward

    def cross_attention(
        self,
        name: str,
        x: np.ndarray,
        asking: Sequences,
        asked: Sequences,
        bias: np.ndarray,
        encoded: np.ndarray,
        d_encoded: np.ndarray,
    ) -> Result:
        """The backward function adds to `d_encoded`."""
        q, through_q = self.project(f"{name}.q", x)
        kv, through_kv = self.project(f"{name}.kv", encoded)
        y, through_attention = self._attend(name, [q, *_split(kv, 2)], asking, asked, bias)

        def backward(dy: np.ndarray) -> np.ndarray:
            dq, dkv = self.take(*q.shape), self.take(*kv.shape)
            through_attention(dy, [dq, *_split(dkv, 2)], _NONE)
            np.add(d_encoded, through_kv(dkv), out=d_encoded)
            return through_q(dq)

        return y, backward

    def feed_forward(self, name: str, x: np.ndarray) -> Result:
        first, second = self.w[f"{name}.in.weight"], self.w[f"{name}.out.weight"]
        h = self._product(x, first.T)
        active = rows.rectify(h, self.w[f"{name}.in.bias"], *self._dropout())
        if active < _SPARSE_BELOW and not any(size % sparse.BLOCK for size in first.shape):
            return self._sparse_feed_forward(name, x, h)

        def backward(dy: np.ndarray) -> np.ndarray:
            self._gradient(f"{name}.out.weight", h, dy)
            rows.rectify_backward(
                h, dh := self._product(dy, second.T), self.dw[f"{name}.in.bias"], self._rate
            )
            self._gradient(f"{name}.in.weight", dh, x)
            return self._product(dh, first)

        return self._product(h, second), backward

    def gelu_feed_forward(self, name: str, x: np.ndarray) -> Result:
        """Its units are gated if it has weights for a gate."""
        first = self.w[f"{name}.in.weight"]
        second = self.w[f"{name}.out.weight"]
        units = self._product(x, first.T)
        slopes = self.take(*units.shape)
        gelu.gelu(units, self.w[f"{name}.in.bias"], slopes, *self._dropout())
        gated = f"{name}.gate.weight" in self.w
        if gated:
            gate, through_gate = self.project(f"{name}.gate", x)
        h = np.multiply(units, gate, out=self.take(*units.shape)) if gated else units

        def backward(dy: np.ndarray) -> np.ndarray:
            self._gradient(f"{name}.out.weight", h, dy)
            dh = self._product(dy, second.T)
            if gated:
                dx_of_gate = through_gate(np.multiply(dh, units, out=units))
                dh *= gate
            gelu.gelu_backward(slopes, dh, self.dw[f"{name}.in.bias"])
            self._gradient(f"{name}.in.weight", dh, x)
            dx = self._product(dh, first)
            return np.add(dx, dx_of_gate, out=dx) if gated else dx

        return self._product(h, second), backward

    def _sparse_feed_forward(self, name: str, x: np.ndarray, h: np.ndarray) -> Result:
        """Five of the block's six products need only the active units."""
        first, second = self.w[f"{name}.in.weight"], self.w[f"{name}.out.weight"]
        starts, places, values = np.empty(len(h) + 1, np.uint32), *self.take(2, h.size)
        count = sparse.compress(h, starts, places.view(np.uint32), values)
        by_token, values = (starts, places.view(np.uint32)[:count]), values[:count]
        sparse.product(y := self.take(*x.shape), *by_token, values, second)

        def backward(dy: np.ndarray) -> np.ndarray:
            by_unit = np.zeros(len(first) + 2, np.uint32), np.empty(count, np.uint32)
            sparse.transpose(*by_token, *by_unit, order := np.empty(count, np.uint32))
            dh, d_bias = np.empty_like(values), self.dw[f"{name}.in.bias"]
            sparse.sampled_product(*by_token, dh, dy, second, 1 / (1 - self._rate), d_bias)
            sparse.product(self.dw[f"{name}.out.weight"], *by_unit, values.take(order), dy)
            sparse.product(self.dw[f"{name}.in.weight"], *by_unit, dh.take(order), x)
            sparse.product(dx := self.take(*x.shape), *by_token, dh, first)
            return dx

        return y, backward

    def loss(
        self, name: str, x: np.ndarray, gold: np.ndarray, smoothing: float
    ) -> tuple[float, Callable[[], np.ndarray]]:
        """The summed cross-entropy of the output layer's predictions."""
        logits, through_output = self.project(name, x)
        logits -= logits.max(axis=1, keepdims=True)
        answers = np.arange(len(gold)), gold
        expected = (1 - smoothing) * logits[answers] + (smoothing * logits.mean(axis=1) if smoothing else 0)
        totals = np.exp(logits, out=logits).sum(axis=1)

        def backward() -> np.ndarray:
            np.divide(logits, totals[:, None], out=logits)
            if smoothing:
                np.subtract(logits, smoothing / logits.shape[1], out=logits)
            logits[answers] -= 1 - smoothing
            return through_output(logits)

        return float((np.log(totals) - expected).sum(dtype=np.float64)), backward


def _is_small(matrix: np.ndarray) -> bool:
    return matrix.size < _BLAS_FROM and not (matrix.shape[0] | matrix.shape[1]) % LANES


def _split(joined: np.ndarray, parts: int) -> list[np.ndarray]:
    width = joined.shape[1] // parts
    return [joined[:, part * width : (part + 1) * width] for part in range(parts)]


def _rotate(joined: np.ndarray, turns: np.ndarray) -> None:
    pairs = joined.view(np.complex64).reshape(len(joined), 3, -1, turns.shape[1])
    pairs[:, :2] *= turns[:, None, None]


class Chain:
    """Blocks in a row."""

    def __init__(self, start: Result) -> None:
        self.x, self._backward = start[0], [start[1]]

    def then(self, result: Result) -> None:
        self.x = result[0]
        self._backward.append(result[1])

    def backward(self, d: np.ndarray) -> np.ndarray:
        for through in reversed(self._backward):
            d = through(d)
        return d
