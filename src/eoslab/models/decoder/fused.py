"""Trains the decoder-only network on the CPU with `fused_blocks`."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import BOS, PAD
from eoslab.engines.fused_blocks import Blocks, Chain, Sequences
from eoslab.engines.learner import Pairs
from eoslab.engines.torch_twin import TorchTwin
from eoslab.models.decoder.fused_positions import FusedPositions
from eoslab.models.decoder.network import Decoder
from eoslab.models.decoder.settings import DecoderOnly


class FusedDecoderLearner(TorchTwin):
    training: DecoderOnly

    def __init__(self, run: Seq2SeqRun, sizes: tuple[int, int]) -> None:
        assert isinstance(run.model, DecoderOnly)
        torch.manual_seed(run.seed)
        decoder = Decoder(run.model, *sizes)
        super().__init__(run, decoder, {name: [name] for name, _ in decoder.named_parameters()})
        self._first_source_id = decoder.first_source_id
        self._positions = FusedPositions(run.model, decoder.scheme, self.w, self.dw)

    def _joined(self, batch: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each source, separator and target in a row; which of those are real; and what each predicts."""
        prefix = np.insert(batch.targets[:, :-1], 0, BOS, axis=1)
        tokens = np.hstack([batch.sources + self._first_source_id, prefix])
        gold = np.hstack([np.full_like(batch.sources, PAD), batch.targets])
        return tokens, np.hstack(batch) != PAD, gold

    def forward(self, blocks: Blocks, batches: list[Pairs]) -> tuple[float, int, Callable[[], object]]:
        spec = self.training
        tokens, real, golds = zip(*map(self._joined, batches), strict=True)
        text = Sequences.of(tokens, real)
        gold = Sequences.of(golds, real).tokens
        added, to_attention, through_positions = self._positions.apply(text)

        chain = Chain(blocks.embed("embedding.weight", text.tokens, 1, added))
        attend = partial(blocks.self_attention, sequences=text, **to_attention)
        for layer in range(spec.layers):
            chain.then(blocks.residual(f"attention.{layer}", chain.x, attend))
            if layer == spec.layers - 1:  # nothing reads the source's last states
                chain.then(blocks.keep(chain.x, gold != PAD))
            chain.then(blocks.residual(f"feed.{layer}", chain.x, blocks.feed_forward))
        chain.then(blocks.normalise("norm", chain.x))
        loss, through_loss = blocks.loss("output", chain.x, gold[gold != PAD], spec.label_smoothing)
        return loss, len(chain.x), lambda: through_positions(chain.backward(through_loss()))
