"""The LSTM encoder-decoder for many runs at once. Sequences are (runs, time, examples, ...)."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import BOS, PAD
from eoslab.engines.cohort_network import Weights, compiled, dropout, embedded, happens, linear
from eoslab.engines.torch_learner import to_arrays
from eoslab.models.rnn.network import initial_model
from eoslab.models.rnn.settings import RnnSettings

State = tuple[Tensor, Tensor]  # hidden and cell


class _Biases(torch.autograd.Function):
    """Repeats a layer's bias for each time step, and takes the gradient of its matrix on the way back.

    Autograd would write out that gradient at every time step, which is most of a step's memory traffic. Here
    it is one product with the `inputs`, a list that the layer fills as it goes.
    """

    @staticmethod
    def forward(
        context: Any, matrix: Tensor, bias: Tensor, inputs: list[Tensor], shape: torch.Size
    ) -> Tensor:
        context.inputs = inputs
        return bias[:, None, None].expand(*shape, -1)

    @staticmethod
    def backward(context: Any, d_gates: Tensor) -> tuple[Tensor, Tensor, None, None]:
        d_gates = d_gates.flatten(1, 2)
        return d_gates.mT @ torch.cat(context.inputs, 1), d_gates.sum(1), None, None


def _cell(gates: Tensor, cell: Tensor) -> State:
    admit, keep, candidate, show = gates.chunk(4, -1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return show.sigmoid() * cell.tanh(), cell


class _Layer:
    """One LSTM layer's pass over sequences of `shape`."""

    def __init__(self, weights: Weights, side: str, depth: int, shape: torch.Size) -> None:
        own = {
            kind: weights[f"{side}.{kind}_l{depth}"]
            for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        }
        matrix = torch.cat([own["weight_ih"], own["weight_hh"]], -1)
        self._matrix = matrix.detach().mT
        self._inputs: list[Tensor] = []
        self._biases = _Biases.apply(matrix, own["bias_ih"] + own["bias_hh"], self._inputs, shape).unbind(1)

    def gates(self, time: int, x: Tensor, hidden: Tensor) -> Tensor:
        joined = torch.cat([x, hidden], -1)
        if torch.is_grad_enabled():
            self._inputs.append(joined.detach())
        return torch.baddbmm(self._biases[time], joined, self._matrix)


class Lstms:
    """A `CohortNetwork`. Time comes before examples, so that a run's masks ignore the others' lengths."""

    def __init__(self, runs: list[Seq2SeqRun], sizes: tuple[int, int], device: str) -> None:
        assert isinstance(runs[0].model, RnnSettings)
        self._spec = runs[0].model
        self._runs = runs
        self._sizes = sizes
        self._compiled_cell = compiled(_cell, device)
        self._dropout = compiled(dropout, device)

    def initial(self, run: int) -> Arrays:
        return to_arrays(initial_model(self._runs[run], self._sizes))

    def stored(self, weights: Arrays) -> Arrays:
        return weights

    def losses(
        self, weights: Weights, sources: Tensor, targets: Tensor, keys: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        self._weights = weights
        self._keys = keys
        self._cell: Callable[..., State] = _cell if keys is None else self._compiled_cell
        sources, targets = (side.flatten(1, 2).mT.long() for side in (sources, targets))
        logits = self._decode(targets, self._encode(sources)[-self._spec.decoder_layers :])
        losses = functional.cross_entropy(
            logits.flatten(0, 2), targets.flatten(), ignore_index=PAD, reduction="none"
        )
        return losses.view(len(targets), -1), targets.flatten(1)

    def _mask(self, number: int, tokens: Tensor, width: int) -> Tensor:
        """Dropout's factors for each token."""
        ones = torch.ones((), device=tokens.device).expand(*tokens.shape, width)
        return ones if self._keys is None else self._dropout(ones, self._spec.dropout, self._keys, number)

    def _advance(self, layers: list[_Layer], states: list[State], time: int, x: Tensor) -> list[State]:
        """Each layer's state after reading `x`."""
        advanced = []
        for layer, (hidden, cell) in zip(layers, states, strict=True):
            advanced.append(self._cell(layer.gates(time, x, hidden), cell))
            x = advanced[-1][0]
        return advanced

    def _encode(self, sources: Tensor) -> list[State]:
        """Each layer's state after each source's last token."""
        spec = self._spec
        layers = [
            _Layer(self._weights, "encoder", depth, sources.shape) for depth in range(spec.encoder_layers)
        ]
        x = embedded(self._weights["source_embedding.weight"], sources.flatten(1)).view(*sources.shape, -1)
        zeros = x.new_zeros(len(sources), sources.shape[2], spec.hidden)
        states = [(zeros, zeros)] * len(layers)
        padding = (sources == PAD)[..., None]
        for time, read in enumerate((x * self._mask(1, sources, spec.embedding)).unbind(1)):
            ended = padding[:, time]
            states = [
                (old[0].where(ended, new[0]), old[1].where(ended, new[1]))
                for old, new in zip(states, self._advance(layers, states, time, read), strict=True)
            ]
        return states

    def _decode(self, targets: Tensor, states: list[State]) -> Tensor:
        """The logits of each target token. A batch without teacher forcing reads the model's own outputs."""
        spec = self._spec
        layers = [_Layer(self._weights, "decoder", depth, targets.shape) for depth in range(len(states))]
        input_mask = self._mask(2, targets, spec.embedding)
        output_mask = self._mask(3, targets, spec.hidden)
        forced = None if self._keys is None else happens(spec.teacher_forcing, self._keys, 4, 1)
        tokens = torch.full_like(targets[:, 0], BOS)
        logits = []
        for time, reference in enumerate(targets.unbind(1)):
            x = embedded(self._weights["target_embedding.weight"], tokens) * input_mask[:, time]
            states = self._advance(layers, states, time, x)
            logits.append(linear(self._weights, "output", states[-1][0] * output_mask[:, time]))
            tokens = reference if forced is None else reference.where(forced, logits[-1].argmax(-1))
        return torch.stack(logits, 1)
