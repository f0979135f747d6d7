"""What eoslab's own kinds of model add to `Model`. Each method imports its engine when it is called."""

from typing import TYPE_CHECKING, ClassVar

from eoslab.core.files import Arrays
from eoslab.core.parts import Readout
from eoslab.core.specs.model import Model
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import Vocabularies
from eoslab.engines.choice import has_users_network
from eoslab.engines.learner import Learner, Pairs

if TYPE_CHECKING:
    from eoslab.engines.cohort_network import CohortNetwork
    from eoslab.engines.generator import Generator


class Family(Model):
    """A kind of model that eoslab ships.

    By default its `network` trains by autograd and is its own `Generator`.
    """

    readouts: ClassVar[tuple[Readout, ...]] = ("generated",)

    def stages_used(self) -> list[str]:
        """The stages that depend on the model.

        Release 0.2 passed over a subclass's `network` wherever the family had a learner of its own.
        """
        own_learner = self.fused_covers() or type(self).torch_learner is not Family.torch_learner
        return ["users_network"] if own_learner and has_users_network(self) else []

    def fused_learner(self, run: Seq2SeqRun, vocabularies: Vocabularies) -> Learner[Pairs]:
        """The model's learner in the fused engine, which must cover it."""
        raise NotImplementedError

    def torch_learner(
        self, run: Seq2SeqRun, vocabularies: Vocabularies, longest: int, device: str
    ) -> Learner[Pairs]:
        from eoslab.engines.network import NetworkLearner

        return NetworkLearner(run, vocabularies, longest, device)

    def generator(self, vocabularies: Vocabularies, weights: Arrays, device: str) -> "Generator":
        from eoslab.engines.network import loaded

        return loaded(self, vocabularies, weights, device)

    def check(self, vocabularies: Vocabularies, batch: Pairs) -> None:
        """Before training, refuse a network that fails on these training examples."""

    def provide(self) -> None:
        """Fetch what the model needs. It is called before any job, as compute nodes may have no network."""

    def versions(self) -> dict[str, str]:
        """What a run's record should say of the model's origin."""
        return {}

    @property
    def largest_cohort(self) -> int:
        """How many of its runs can train together, given that the fused engine covers them. 0 is for none."""
        return 0

    def cohort_network(
        self, runs: list[Seq2SeqRun], sizes: tuple[int, int], width: int, device: str
    ) -> "CohortNetwork":
        """The network of a cohort of these `runs`. `width` is the most tokens in a batch of tokens."""
        raise NotImplementedError
