"""OpenNMT's recurrent model and its Transformer."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import model_validator

from eoslab.core import registry
from eoslab.core.files import Arrays
from eoslab.core.specs.model import Workload
from eoslab.core.specs.numbers import Positive, Width
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.specs.training import Engine
from eoslab.core.vocabulary import Vocabularies
from eoslab.engines.learner import Learner, Pairs
from eoslab.models.layered import Attending, Layered

if TYPE_CHECKING:
    from eoslab.engines.generator import Generator


class OpenNmt(Layered):
    takes_adversary: ClassVar[bool] = False

    def torch_learner(
        self, run: Seq2SeqRun, vocabularies: Vocabularies, longest: int, device: str
    ) -> Learner[Pairs]:
        from eoslab.models.opennmt.learner import OpenNmtLearner

        return OpenNmtLearner(run, vocabularies.sizes, longest, device)

    def generator(self, vocabularies: Vocabularies, weights: Arrays, device: str) -> "Generator":
        from eoslab.models.opennmt import generator

        return generator.load(self, vocabularies.sizes, weights, device)

    def provide(self) -> None:
        from eoslab.models.opennmt import install

        install.provide()


@registry.model("opennmt_rnn")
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
        return Workload(8 * self.hidden * (2 * self.layers * self.hidden + self.embedding), *self.speed)


@registry.model("transformer")
class Transformer(OpenNmt, Attending):
    """OpenNMT's encoder-decoder Transformer."""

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
    def joins_cohorts(self) -> bool:
        """A cohort attends across whole batches, so they must be short, and all of its runs end together."""
        short = self.batch_unit == "tokens" and self.batch_size <= 512
        return short and self.hidden <= 256 and self.schedule != "plateau"

    def fused_learner(self, run: Seq2SeqRun, vocabularies: Vocabularies) -> Learner[Pairs]:
        from eoslab.models.opennmt.fused import FusedTransformerLearner

        return FusedTransformerLearner(run, vocabularies.sizes)

    def workload(self) -> Workload:
        weights = self.layers * (12 * self.hidden**2 + 4 * self.hidden * self.feed_forward)
        return Workload(weights, *self.speed)
