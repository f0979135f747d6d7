"""Trains the LSTM encoder-decoder of `rnn` on the CPU without autograd.

Batches are packed, so padding costs nothing. Only the recurrence goes step by step, in a kernel; every
other product, weight gradients included, is one BLAS call a batch.
"""

import numpy as np

from eoslab.data.vocabulary import BOS, PAD
from eoslab.files import Arrays
from eoslab.kernels import packed_lstm
from eoslab.models.fused_learner import FusedLearner
from eoslab.models.learner import Pairs
from eoslab.models.rnn import initial_model
from eoslab.models.torch_learner import to_arrays
from eoslab.parts.models.rnn import Rnn
from eoslab.specs import Seq2SeqRun


def transposed(weights: Arrays) -> Arrays:
    """Between PyTorch's layout and the kernels', which keep an LSTM's matrices as (inputs, 4H)."""
    return {name: (array.T if ".weight_" in name else array).copy() for name, array in weights.items()}


class Packing:
    """The order in which the real tokens of a padded batch are laid out: by step, longest sequence first."""

    def __init__(self, padded: np.ndarray) -> None:
        real = padded != PAD
        self.order = np.argsort(-real.sum(axis=1), kind="stable")
        self._real = real[self.order].T
        self.starts = np.concatenate([[0], np.cumsum(self._real.sum(axis=1))])

    def pack(self, padded: np.ndarray) -> np.ndarray:
        return padded[self.order].T[self._real]


class Layer:
    """One LSTM layer's pass over one batch."""

    def __init__(self, w: Arrays, name: str, inputs: np.ndarray, starts: np.ndarray, state: np.ndarray):
        """`name` is a weight's name with `{}` for its kind; `state` (2, B, H) is updated in place."""
        self.w, self.key, self.inputs, self.starts, self.state = w, name.format, inputs, starts, state
        hidden, self.blank = state.shape[2], name.startswith("encoder")
        self.bias = w[self.key("bias_ih")] + w[self.key("bias_hh")]
        self.gates = np.empty((len(inputs), 4 * hidden), np.float32)
        self.saved = np.empty((4, len(inputs), hidden), np.float32)
        self.outputs = self.saved[3]

    def forward(self) -> None:
        np.matmul(self.inputs, self.w[self.key("weight_ih")], out=self.gates)
        self.gates += self.bias
        packed_lstm.forward(
            self.w[self.key("weight_hh")], self.starts, self.gates, self.saved, self.state, self.blank
        )

    def forward_step(self, t: int) -> None:
        span = self.starts[t : t + 2]
        rows = slice(span[0], span[1])
        self.gates[rows] = self.bias
        packed_lstm.project(self.gates[rows], self.inputs[rows], self.w[self.key("weight_ih")])
        packed_lstm.forward(self.w[self.key("weight_hh")], span, self.gates, self.saved, self.state, False)

    def backward(self, dw: Arrays, d_outputs: np.ndarray, d_state: np.ndarray) -> np.ndarray:
        """Write the weights' gradients, take `d_state` back to the start, and return the inputs' gradient."""
        w, key, gates = self.w, self.key, self.gates
        lines = packed_lstm.lines(w[key("weight_hh")]), packed_lstm.lines(gates)
        packed_lstm.backward(*lines, self.starts, gates, self.saved, d_outputs, d_state, self.blank)
        np.matmul(self.saved[0].T, gates, out=dw[key("weight_hh")])
        np.matmul(self.inputs.T, gates, out=dw[key("weight_ih")])
        dw[key("bias_ih")][...] = dw[key("bias_hh")][...] = gates.sum(axis=0)
        return gates @ w[key("weight_ih")].T


class Pass:
    """The whole model's pass over one batch. Without `rng` there is no dropout and no feeding back."""

    def __init__(self, spec: Rnn, w: Arrays, batch: Pairs, rng: np.random.Generator | None) -> None:
        self.spec, self.w, self.rng = spec, w, rng
        self.source, self.target = Packing(batch.sources), Packing(batch.targets)
        self.source_tokens, self.gold = self.source.pack(batch.sources), self.target.pack(batch.targets)
        self.read_tokens = self.target.pack(np.insert(batch.targets[:, :-1], 0, BOS, axis=1))
        self.source_mask = self._mask(len(self.source_tokens), spec.embedding)
        self.read_mask = self._mask(len(self.gold), spec.embedding)
        self.output_mask = self._mask(len(self.gold), spec.hidden)
        self.handover = np.argsort(self.source.order)[self.target.order]  # each decoder row's encoder row

        state = np.zeros((spec.encoder_layers, 2, len(batch.sources), spec.hidden), np.float32)
        embedded = w["source_embedding.weight"][self.source_tokens] * self.source_mask
        self.encoder = self._stack("encoder", embedded, self.source.starts, state)
        for layer in self.encoder:
            layer.forward()
        state = state[-spec.decoder_layers :].take(self.handover, axis=2)
        embedded = w["target_embedding.weight"][self.read_tokens] * self.read_mask
        self.decoder = self._stack("decoder", embedded, self.target.starts, state)
        if rng is None or rng.random() < spec.teacher_forcing:
            for layer in self.decoder:
                layer.forward()
        else:
            self._feed_back()

        logits = self._logits(slice(None))
        logits -= logits.max(axis=1, keepdims=True)
        right = logits[np.arange(len(logits)), self.gold]
        self.probabilities = np.exp(logits, out=logits)
        totals = self.probabilities.sum(axis=1)
        self.probabilities /= totals[:, None]
        self.loss = float((np.log(totals) - right).sum(dtype=np.float64))

    def _mask(self, rows: int, width: int) -> np.ndarray:
        if self.rng is None or not self.spec.dropout:
            return np.ones((rows, 1), np.float32)
        draws = self.rng.bit_generator.random_raw(-(-rows * width // 4)).view(np.uint16)
        kept = draws[: rows * width].reshape(rows, width) >= int(self.spec.dropout * 2**16)
        return kept * np.float32(1 / (1 - self.spec.dropout))

    def _stack(self, name: str, inputs: np.ndarray, starts: np.ndarray, states: np.ndarray) -> list[Layer]:
        layers = []
        for depth, state in enumerate(states):
            layers.append(Layer(self.w, f"{name}.{{}}_l{depth}", inputs, starts, state))
            inputs = layers[-1].outputs
        return layers

    def _logits(self, rows: slice) -> np.ndarray:
        states = self.decoder[-1].outputs[rows] * self.output_mask[rows]
        return states @ self.w["output.weight"].T + self.w["output.bias"]

    def _feed_back(self) -> None:
        """Decode with each step reading the one before's greedy prediction in place of the gold token."""
        starts, embedding = self.target.starts.tolist(), self.w["target_embedding.weight"]
        for t in range(len(starts) - 1):
            if t:
                rows, count = slice(starts[t], starts[t + 1]), starts[t + 1] - starts[t]
                tokens = self._logits(slice(starts[t - 1], starts[t - 1] + count)).argmax(axis=1)
                self.read_tokens[rows] = tokens
                self.decoder[0].inputs[rows] = embedding[tokens] * self.read_mask[rows]
            for layer in self.decoder:
                layer.forward_step(t)

    def backward(self, dw: Arrays) -> None:
        d_logits = self.probabilities
        d_logits[np.arange(len(d_logits)), self.gold] -= 1
        np.matmul(d_logits.T, self.decoder[-1].outputs * self.output_mask, out=dw["output.weight"])
        dw["output.bias"][...] = d_logits.sum(axis=0)

        d_states = np.zeros((len(self.encoder), *self.encoder[0].state.shape), np.float32)
        d_rows = d_logits @ self.w["output.weight"] * self.output_mask
        for layer, d_encoder_state in zip(self.decoder[::-1], d_states[::-1], strict=False):
            d_state = np.zeros_like(d_encoder_state)
            d_rows = layer.backward(dw, d_rows, d_state)
            d_encoder_state[:, self.handover] = d_state
        dw["target_embedding.weight"].fill(0)
        packed_lstm.scatter(dw["target_embedding.weight"], self.read_tokens, d_rows * self.read_mask)

        d_rows = np.zeros_like(self.encoder[-1].outputs)
        for layer, d_state in zip(self.encoder[::-1], d_states[::-1], strict=True):
            d_rows = layer.backward(dw, d_rows, d_state)
        dw["source_embedding.weight"].fill(0)
        packed_lstm.scatter(dw["source_embedding.weight"], self.source_tokens, d_rows * self.source_mask)


class Learner(FusedLearner[Pairs]):
    training: Rnn

    def __init__(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str = "cpu") -> None:
        super().__init__(run.model, transposed(to_arrays(initial_model(run, sizes))))
        self.seed = run.seed

    def differentiate(self, batches: list[Pairs], number: int) -> tuple[float, int]:
        forward = Pass(self.training, self.w, batches[0], np.random.default_rng([self.seed, number]))
        forward.backward(self.dw)
        return forward.loss, len(forward.gold)

    def loss(self, batch: Pairs) -> tuple[float, int]:
        forward = Pass(self.training, self.w, batch, None)
        return forward.loss, len(forward.gold)

    def weights(self) -> Arrays:
        return transposed(self.w)
