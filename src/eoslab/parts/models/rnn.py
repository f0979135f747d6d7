"""The recurrent encoder-decoder."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

import eoslab
from eoslab.files import Arrays
from eoslab.specs import Depth, Engine, Seq2SeqRun, Width, Workload

if TYPE_CHECKING:
    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs


@eoslab.model("rnn")
class Rnn(eoslab.Model):
    """A recurrent encoder-decoder in PyTorch."""

    marks_source_end: ClassVar[bool] = True  # as in the paper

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

    def settled(self, adversary: bool, device: str) -> Self:
        shape = self.cell == "lstm" and not self.attention and self.hidden % 4 == 0
        covered = shape and device != "cuda" and not adversary and self.optimizer == "adam"
        return self if covered else self.model_copy(update={"engine": "torch"})

    @property
    def cpu_only(self) -> bool:
        return self.engine == "fused"

    def learner(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str) -> "Learner[Pairs]":
        if self.engine == "fused":
            from eoslab.models import rnn_fused

            return rnn_fused.Learner(run, sizes, longest, device)
        from eoslab.models import rnn

        return rnn.Learner(run, sizes, longest, device)

    def generator(self, sizes: tuple[int, int], weights: Arrays, device: str) -> "Generator":
        from eoslab.models import rnn

        return rnn.load(self, sizes, weights, device)

    def workload(self) -> Workload:
        layers = self.encoder_layers + self.decoder_layers
        weights = 8 * self.hidden * ((layers - 1) * self.hidden + self.embedding)
        return Workload(weights, 50e9, 0.001, 3) if self.engine == "fused" else Workload(weights)
