"""OpenNMT's recurrent model and its Transformer."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import model_validator

import eoslab
from eoslab.files import Arrays
from eoslab.parts.models.layered import FUSED_SPEED, TORCH_SPEED, Attending, Layered
from eoslab.specs import Engine, Positive, Seq2SeqRun, Width, Workload

if TYPE_CHECKING:
    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs


class OpenNmt(Layered):
    takes_adversary: ClassVar[bool] = False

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

    embedding: Width
    """The width of the embeddings."""
    cell: Literal["lstm", "gru"] = "lstm"
    """The recurrent cell."""
    bidirectional: bool = False
    """Whether the encoder reads both ways."""
    initial_range: Positive = 0.1
    """Weights start uniform within this distance of zero."""

    @model_validator(mode="after")
    def _directions_divide(self) -> Self:
        if self.bidirectional and self.hidden % 2:
            raise ValueError(f"hidden ({self.hidden}) must be even in a bidirectional model")
        return self

    def workload(self) -> Workload:
        return Workload(8 * self.hidden * (2 * self.layers * self.hidden + self.embedding), *TORCH_SPEED)


@eoslab.model("transformer")
class Transformer(OpenNmt, Attending):
    """OpenNMT's encoder-decoder Transformer."""

    positions: Literal["sinusoidal", "relative", "rotary", "alibi", "none"] = "sinusoidal"
    """`relative` is Shaw et al.'s. It, `rotary` and `alibi` act in self-attention only, and `alibi` is
    symmetric in the encoder."""
    relative_clip: Width = 16
    """The greatest distance that `relative` tells apart."""
    initial_biases: Literal["zero", "uniform"] = "zero"
    """How biases start."""
    engine: Engine = "fused"
    """On a CPU, `fused` covers Adam, widths that are multiples of 16, and sinusoidal or no positions.
    Other runs use `torch`, which is OpenNMT itself."""

    @property
    def _fused(self) -> bool:
        """Both engines read each other's checkpoints."""
        return self.engine == "fused" and self.fusible and self.positions in ("sinusoidal", "none")

    @property
    def joins_cohorts(self) -> bool:
        """A cohort attends across whole batches, so they must be short, and all of its runs end together."""
        short = self.batch_unit == "tokens" and self.batch_size <= 512
        return self._fused and short and self.hidden <= 256 and self.schedule != "plateau"

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        if device != "cpu" or not self._fused:
            return super().learner(run, sizes, longest, device)
        from eoslab.models import transformer_fused

        return transformer_fused.Learner(run, sizes)

    def workload(self) -> Workload:
        weights = self.layers * (12 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, *FUSED_SPEED if self._fused else TORCH_SPEED)
