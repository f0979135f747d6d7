"""Registers OpenNMT's models. Methods import on use, to keep planning quick."""

from typing import TYPE_CHECKING

from eoslab.core import registry
from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import Vocabularies
from eoslab.engines.learner import Learner, Pairs
from eoslab.models.opennmt.settings import OpenNmtRnnSettings, OpenNmtSettings, TransformerSettings

if TYPE_CHECKING:
    from eoslab.engines.cohort_network import CohortNetwork
    from eoslab.engines.generator import Generator


class OpenNmt(OpenNmtSettings):
    """What OpenNMT's models share."""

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
class OpenNmtRnn(OpenNmt, OpenNmtRnnSettings):
    """OpenNMT's recurrent model, with global attention and input feeding."""


@registry.model("transformer")
class Transformer(OpenNmt, TransformerSettings):
    """OpenNMT's encoder-decoder Transformer."""

    def fused_learner(self, run: Seq2SeqRun, vocabularies: Vocabularies) -> Learner[Pairs]:
        from eoslab.models.opennmt.fused import FusedTransformerLearner

        return FusedTransformerLearner(run, vocabularies.sizes)

    def cohort_network(
        self, runs: list[Seq2SeqRun], sizes: tuple[int, int], width: int, device: str
    ) -> "CohortNetwork":
        from eoslab.models.opennmt.cohort_network import Transformers

        return Transformers(runs, sizes, width, device)
