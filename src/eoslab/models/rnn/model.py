"""Registers the recurrent encoder-decoder. Methods import on use, to keep planning quick."""

from typing import TYPE_CHECKING

from eoslab.core import registry
from eoslab.core.files import Arrays
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import Vocabularies
from eoslab.engines.learner import Learner, Pairs
from eoslab.models.rnn.settings import RnnSettings

if TYPE_CHECKING:
    from eoslab.engines.cohort_network import CohortNetwork
    from eoslab.engines.generator import Generator


@registry.model("rnn")
class Rnn(RnnSettings):
    """A recurrent encoder-decoder in PyTorch."""

    def fused_learner(self, run: Seq2SeqRun, vocabularies: Vocabularies) -> Learner[Pairs]:
        from eoslab.models.rnn.fused import FusedRnnLearner

        return FusedRnnLearner(run, vocabularies.sizes)

    def torch_learner(
        self, run: Seq2SeqRun, vocabularies: Vocabularies, longest: int, device: str
    ) -> Learner[Pairs]:
        from eoslab.models.rnn.network import RnnLearner

        return RnnLearner(run, vocabularies.sizes, longest, device)

    def cohort_network(
        self, runs: list[Seq2SeqRun], sizes: tuple[int, int], width: int, device: str
    ) -> "CohortNetwork":
        from eoslab.models.rnn.cohort_network import Lstms

        return Lstms(runs, sizes, device)

    def generator(self, vocabularies: Vocabularies, weights: Arrays, device: str) -> "Generator":
        from eoslab.models.rnn import network

        return network.load(self, vocabularies.sizes, weights, device)
