"""OpenNMT's recurrent model and its Transformer."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import model_validator

import eoslab
from eoslab.files import Arrays
from eoslab.specs import Count, Engine, Positive, Seq2SeqRun, Share, Workload

if TYPE_CHECKING:
    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs

_SPEED = 60e9, 0.015, 6
FUSED_SPEED = 110e9, 0.001, 6


class OpenNmt(eoslab.Model):
    takes_adversary: ClassVar[bool] = False

    layers: Count = 2
    dropout: Share = 0.1
    label_smoothing: Share = 0.0
    accumulate: Count = 1
    normalization: Literal["tokens", "sents"] = "tokens"

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        from eoslab.models.opennmt import learner

        return learner.Learner(run, sizes, longest, device)

    def generator(self, sizes: tuple[int, int], weights: Arrays, device: str) -> "Generator":
        from eoslab.models.opennmt import generator

        return generator.load(self, sizes, weights, device)

    def provide(self) -> None:
        from eoslab.models.opennmt import install

        install.provide()


@eoslab.model("opennmt_rnn")
class OpenNmtRnn(OpenNmt):
    """OpenNMT's recurrent model, with global attention and input feeding."""

    embedding: Count
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = False
    initial_range: Positive = 0.1

    @model_validator(mode="after")
    def _directions_divide(self) -> Self:
        if self.bidirectional and self.hidden % 2:
            raise ValueError(f"hidden ({self.hidden}) must be even in a bidirectional model")
        return self

    def workload(self) -> Workload:
        return Workload(8 * self.hidden * (2 * self.layers * self.hidden + self.embedding), *_SPEED)


@eoslab.model("transformer")
class Transformer(OpenNmt):
    """OpenNMT's encoder-decoder Transformer."""

    heads: Count
    feed_forward: Count
    positions: Literal["sinusoidal", "relative", "rotary", "alibi", "none"] = "sinusoidal"
    relative_clip: Count = 16
    initial_biases: Literal["zero", "uniform"] = "zero"
    engine: Engine = "fused"

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        if self.hidden % (2 * self.heads):
            raise ValueError(f"hidden ({self.hidden}) must be a multiple of twice the heads ({self.heads})")
        return self

    @property
    def _fused(self) -> bool:
        """Whether the fused engine covers the model, on a CPU. Both engines read each other's checkpoints."""
        shape = self.positions in ("sinusoidal", "none") and self.hidden % 16 == self.feed_forward % 16 == 0
        return self.engine == "fused" and shape and self.optimizer == "adam"

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        if device != "cpu" or not self._fused:
            return super().learner(run, sizes, longest, device)
        from eoslab.models import transformer_fused

        return transformer_fused.Learner(run, sizes)

    def workload(self) -> Workload:
        weights = self.layers * (12 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, *FUSED_SPEED if self._fused else _SPEED)
