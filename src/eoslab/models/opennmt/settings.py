"""OpenNMT's recurrent model and its Transformer."""

from typing import ClassVar, Literal, Self

from pydantic import model_validator

from eoslab.core.specs.assembled import Assembled
from eoslab.core.specs.model import Workload
from eoslab.core.specs.numbers import Positive, Width
from eoslab.core.specs.training import Engine
from eoslab.models.layered import LayeredModel, TransformerBase


class OpenNmtSettings(LayeredModel):
    takes_adversary: ClassVar[bool] = False


class OpenNmtRnnSettings(Assembled, OpenNmtSettings):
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
        return Workload(8 * self.hidden * (2 * self.layers * self.hidden + self.embedding), *self.speed)


class TransformerSettings(OpenNmtSettings, TransformerBase):
    shares_checkpoints: ClassVar[bool] = True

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

    def fused_covers(self) -> bool:
        return self.engine == "fused" and self.fills_vectors and self.positions in ("sinusoidal", "none")

    @property
    def largest_cohort(self) -> int:
        """A cohort attends across whole batches, so they must be short. Their number varies by epoch."""
        short = self.batch_unit == "tokens" and self.batch_size <= 512
        return 24 if short and self.hidden <= 256 and self.schedule != "plateau" else 0

    def workload(self) -> Workload:
        weights = self.layers * (12 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, *self.speed)
