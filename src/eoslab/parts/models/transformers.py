"""eoslab's own Transformers: a decoder-only one, and the encoder-decoder of Csordás et al. (2021)."""

from typing import TYPE_CHECKING, Literal

import eoslab
from eoslab.files import Arrays
from eoslab.parts.models.layered import FUSED_SPEED, TORCH_SPEED, Attending
from eoslab.specs import Engine, Seq2SeqRun, Width, Workload

if TYPE_CHECKING:
    from torch import nn

    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs


class Caching(Attending):
    """A model whose network is its own `Generator`, with a key-value cache."""

    def generator(self, sizes: tuple[int, int], weights: Arrays, device: str) -> "Generator":
        from eoslab.models import network

        return network.loaded(self, sizes, weights, device)


@eoslab.model("decoder_only")
class DecoderOnly(Caching):
    """A causal Transformer that reads the source, a separator and the target, with the loss on the target."""

    positions: Literal["none", "sinusoidal", "learned", "rotary", "alibi", "relative"] = "sinusoidal"
    """`relative` is T5's bias. `learned` has 1,024 positions, and any later one counts as the last."""
    relative_clip: Width = 128
    """The distance from which `relative` puts all in its last bucket."""
    initial_biases: Literal["zero", "uniform"] = "zero"
    """How biases start."""
    engine: Engine = "fused"
    """On a CPU, `fused` covers Adam and widths that are multiples of 16, with no adversary."""

    def network(self, source_words: int, target_words: int) -> "nn.Module":
        from eoslab.models.decoder_only import Decoder

        return Decoder(self, source_words, target_words)

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        if device != "cpu" or self.engine != "fused" or not self.fusible or run.adversary_weight:
            return super().learner(run, sizes, longest, device)
        from eoslab.models import decoder_only_fused

        return decoder_only_fused.Learner(run, sizes)

    def workload(self) -> Workload:
        weights = self.layers * (8 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, *FUSED_SPEED if self.engine == "fused" and self.fusible else TORCH_SPEED)


@eoslab.model("relative_transformer")
class RelativeTransformer(Caching):
    """A post-norm encoder-decoder with Transformer-XL's relative positions and tied output weights."""

    universal: bool = False
    """Whether all layers of the encoder share their weights, and likewise the decoder's."""

    def network(self, source_words: int, target_words: int) -> "nn.Module":
        from eoslab.models.relative_transformer import EncoderDecoder

        return EncoderDecoder(self, source_words, target_words)

    def workload(self) -> Workload:
        weights = self.layers * (12 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, 22e9, *TORCH_SPEED[1:])
