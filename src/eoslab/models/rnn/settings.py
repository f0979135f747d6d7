"""The settings of the recurrent encoder-decoder."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from eoslab.core.specs.assembled import Assembled
from eoslab.core.specs.model import Workload
from eoslab.core.specs.numbers import Depth, Width
from eoslab.core.specs.training import Engine
from eoslab.models.family import Family


class RnnSettings(Assembled, Family):
    keeps_to_cpu: ClassVar[bool] = True

    embedding: Width
    """The width of the embeddings."""
    encoder_layers: Depth = 2
    """The encoder's depth."""
    decoder_layers: Depth = 1
    """The decoder's depth."""
    cell: Literal["lstm", "gru"] = "lstm"
    """The recurrent cell."""
    attention: bool = False
    """Whether the decoder attends to the source."""
    teacher_forcing: Annotated[float, Field(ge=0, le=1)] = 1.0
    """The share of batches in which the decoder reads the reference, and not its own output."""
    engine: Engine = "fused"
    """`fused` covers Adam with LSTM cells, no attention, no adversary and a `hidden` that is a multiple of 4.
    Other runs use `torch` by themselves."""

    @model_validator(mode="after")
    def _decoder_can_start(self) -> Self:
        if self.decoder_layers > self.encoder_layers:
            raise ValueError(
                f"decoder_layers ({self.decoder_layers}) must be at most encoder_layers "
                f"({self.encoder_layers}), whose states start them"
            )
        return self

    @property
    def marks_source_end(self) -> bool:
        return True

    def fused_covers(self) -> bool:
        return self.engine == "fused" and self.cell == "lstm" and not self.attention and self.hidden % 4 == 0

    @property
    def largest_cohort(self) -> int:
        """Runs with 1,536 examples a step between them keep a GPU busy."""
        small = self.batch_unit == "examples" and self.batch_size <= 64 and self.hidden <= 256
        return 1536 // max(self.batch_size, 16) if small else 0

    def workload(self) -> Workload:
        layers = self.encoder_layers + self.decoder_layers
        weights = 8 * self.hidden * ((layers - 1) * self.hidden + self.embedding)
        return Workload(weights, 110e9, 0.001, 1) if self.fused_covers() else Workload(weights)
