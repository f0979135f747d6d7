"""OpenNMT's Transformer for many runs at once. The first axis of every tensor is the run."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import BOS, PAD
from eoslab.engines.cohort_network import Weights, compiled, dropout, embedded, linear
from eoslab.engines.torch_learner import to_arrays
from eoslab.models.opennmt.layout import SINUSOIDS, layout
from eoslab.models.opennmt.network import initial_model
from eoslab.models.opennmt.settings import TransformerSettings


class Packed(NamedTuple):
    """Each batch's sequences end to end, so that all batches have one shape: (runs, batches, width)."""

    tokens: Tensor
    sequence: Tensor
    position: Tensor

    @classmethod
    def of(cls, padded: Tensor, width: int) -> "Packed":
        """From (runs, batches, sequences, length). No batch may have more than `width` real tokens."""
        flat = functional.pad(padded.flatten(2), (0, width), value=PAD)  # so that there are `width` to take
        length = padded.shape[3]
        real_first = (flat == PAD).byte().argsort(stable=True)[..., :width]
        tokens = flat.gather(2, real_first).long()
        return cls(tokens, (real_first // length).masked_fill(tokens == PAD, -1), real_first % length)

    def sees(self, other: "Packed", causal: bool = False) -> Tensor:
        """What to add to attention's scores. It is finite, since padding may have nothing to attend to."""
        hidden = self.sequence[..., None] != other.sequence[..., None, :]
        if causal:
            hidden = hidden | (self.position[..., None] < other.position[..., None, :])
        return torch.where(hidden.flatten(0, 1)[:, None], -1e9, 0.0)


class Transformers:
    """A `CohortNetwork`, with the weights of `layout`. Activations are (runs, batches × width, hidden)."""

    def __init__(self, runs: list[Seq2SeqRun], sizes: tuple[int, int], width: int, device: str) -> None:
        assert isinstance(runs[0].model, TransformerSettings)
        self.spec = runs[0].model
        self._layout = layout(self.spec.layers)
        self._width = width
        self._initial = [to_arrays(initial_model(run, sizes)) for run in runs]
        self._buffers = {name: array for name, array in self._initial[0].items() if name.endswith(".pe")}
        self.sinusoids = (
            torch.tensor(self._buffers[SINUSOIDS][:, 0], device=device) if self._buffers else None
        )
        self._compiled = compiled(self._packed_losses, device)

    def initial(self, run: int) -> Arrays:
        own = self._initial[run]
        return {ours: np.concatenate([own[name] for name in theirs]) for ours, theirs in self._layout.items()}

    def stored(self, weights: Arrays) -> Arrays:
        arrays = dict(self._buffers)
        for ours, theirs in self._layout.items():
            arrays |= dict(zip(theirs, np.split(weights[ours], len(theirs)), strict=True))
        return arrays

    def losses(
        self, weights: Weights, sources: Tensor, targets: Tensor, keys: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        self.weights = weights
        source, target = (Packed.of(side, self._width) for side in (sources, targets))
        losses = self._packed_losses if keys is None else self._compiled
        return losses(source, target, keys), target.tokens.flatten(1)

    def _packed_losses(self, source: Packed, target: Packed, keys: Tensor | None) -> Tensor:
        self._keys = keys
        self._masks = 0
        encoded = self._embed("encoder", source)
        mask = source.sees(source)
        for n in range(self.spec.layers):
            encoded = self._feed(f"encoder{n}.feed", self._attend(f"encoder{n}.self", encoded, mask))
        encoded = self._norm("encoder.layer_norm", encoded)

        read = target._replace(tokens=target.tokens.roll(1, 2).masked_fill(target.position == 0, BOS))
        x = self._embed("decoder", read)
        mask = target.sees(target, causal=True)
        across = target.sees(source)
        for n in range(self.spec.layers):
            x = self._attend(f"decoder{n}.self", x, mask)
            x = self._feed(f"decoder{n}.feed", self._attend(f"decoder{n}.cross", x, across, encoded))
        each = functional.cross_entropy(
            self._linear("generator", self._norm("decoder.layer_norm", x)).flatten(0, 1),
            target.tokens.flatten(),
            ignore_index=PAD,
            reduction="none",
            label_smoothing=self.spec.label_smoothing,
        )
        return each.view(len(x), -1)

    def _drop(self, x: Tensor) -> Tensor:
        self._masks += 1
        return dropout(x, self.spec.dropout, self._keys, self._masks)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return linear(self.weights, name, x)

    def _norm(self, name: str, x: Tensor) -> Tensor:
        gain, bias = (self.weights[f"{name}.{part}"][:, None] for part in ("weight", "bias"))
        return functional.layer_norm(x, x.shape[-1:], eps=1e-6) * gain + bias

    def _embed(self, side: str, packed: Packed) -> Tensor:
        x = embedded(self.weights[side], packed.tokens.flatten(1))
        if self.sinusoids is not None:
            x = x * self.spec.hidden**0.5 + self.sinusoids[packed.position.flatten(1)]
        return self._drop(x)

    def _attend(self, name: str, x: Tensor, mask: Tensor, encoded: Tensor | None = None) -> Tensor:
        normed = self._norm(f"{name}.norm", x)
        if encoded is None:
            parts = self._linear(f"{name}.qkv", normed).chunk(3, -1)
        else:
            parts = self._linear(f"{name}.q", normed), *self._linear(f"{name}.kv", encoded).chunk(2, -1)
        size = self.spec.hidden // self.spec.heads
        q, k, v = (part.reshape(len(mask), -1, self.spec.heads, size).transpose(1, 2) for part in parts)
        chances = self._drop(((q * size**-0.5) @ k.mT + mask).softmax(-1))
        mixed = (chances @ v).transpose(1, 2).reshape(x.shape)
        return x + self._drop(self._linear(f"{name}.out", mixed))

    def _feed(self, name: str, x: Tensor) -> Tensor:
        inner = self._drop(self._linear(f"{name}.in", self._norm(f"{name}.norm", x)).relu())
        return x + self._drop(self._linear(f"{name}.out", inner))
