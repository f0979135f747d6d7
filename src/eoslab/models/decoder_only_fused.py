"""Trains the model of `decoder_only` on the CPU with `fused_blocks`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from eoslab.data.vocabulary import BOS, PAD
from eoslab.kernels.rows import gather_rows
from eoslab.models.attention import sinusoids
from eoslab.models.decoder_only import LEARNED, Decoder, alibi_slopes, buckets
from eoslab.models.fused_blocks import Blocks, Chain, Sequences, bias_table, distances
from eoslab.models.learner import Pairs
from eoslab.models.torch_twin import TorchTwin
from eoslab.parts.models.transformers import DecoderOnly
from eoslab.specs import Seq2SeqRun


class Learner(TorchTwin):
    training: DecoderOnly

    def __init__(self, run: Seq2SeqRun, sizes: tuple[int, int]) -> None:
        assert isinstance(run.model, DecoderOnly)
        torch.manual_seed(run.seed)
        module, self._offset = Decoder(run.model, *sizes), sizes[1]
        super().__init__(run, module, {name: [name] for name, _ in module.named_parameters()})

    def _joined(self, batch: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each source, separator and target in a row; which of those are real; and what each predicts."""
        tokens = np.hstack([batch.sources + self._offset, np.insert(batch.targets[:, :-1], 0, BOS, axis=1)])
        return tokens, np.hstack(batch) != PAD, np.hstack([np.full_like(batch.sources, PAD), batch.targets])

    def forward(self, blocks: Blocks, batches: list[Pairs]) -> tuple[float, int, Callable[[], object]]:
        spec, (tokens, real, golds) = self.training, zip(*map(self._joined, batches), strict=True)
        text, gold = Sequences.of(tokens, real), Sequences.of(golds, real).tokens
        places, reach = np.minimum(text.positions, LEARNED - 1), distances(text.longest)
        bias, added, extras = bias_table(spec.heads, text.longest, causal=True), None, {}
        match spec.positions:
            case "sinusoidal":
                added = sinusoids(torch.arange(text.longest), spec.hidden).numpy()[text.positions]
            case "learned":
                added = self.w["learned.weight"][places]
            case "rotary":
                waves = sinusoids(torch.arange(text.longest), spec.hidden // spec.heads).numpy()
                extras["turns"] = (waves[:, 1::2] + 1j * waves[:, ::2])[text.positions]
            case "alibi":
                bias -= np.outer(alibi_slopes(spec.heads), reach)
            case "relative":
                bucket = buckets(torch.tensor(reach), spec.relative_clip).numpy()
                bias += self.w["relative.weight"][bucket].T
                extras["d_bias"] = np.zeros_like(bias)

        chain = Chain(blocks.embed("embedding.weight", text.tokens, 1, added))
        attend = partial(blocks.self_attention, sequences=text, bias=bias, **extras)
        for layer in range(spec.layers):
            chain.then(blocks.residual(f"attention.{layer}", chain.x, attend))
            if layer == spec.layers - 1:  # nothing reads the source's last states
                chain.then(blocks.keep(chain.x, gold != PAD))
            chain.then(blocks.residual(f"feed.{layer}", chain.x, blocks.feed_forward))
        chain.then(blocks.normalise("norm", chain.x))
        loss, through_loss = blocks.loss("output", chain.x, gold[gold != PAD], spec.label_smoothing)

        def backward() -> None:
            d_added = chain.backward(through_loss())
            if spec.positions == "learned":
                gather_rows(self.dw["learned.weight"], places, d_added, 1)
            if spec.positions == "relative":
                self.dw["relative.weight"].fill(0)
                np.add.at(self.dw["relative.weight"], bucket, extras["d_bias"].T)

        return loss, len(chain.x), backward
