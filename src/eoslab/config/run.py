"""One run of a study: its spec, its names, and what is done with it once it is trained."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from eoslab.config.corpora import Source
from eoslab.core.specs.base import Spec
from eoslab.core.specs.dyck import DyckRun
from eoslab.core.specs.evaluation import Analysis, Decoding, Scoring
from eoslab.core.specs.runs import Fertility, Seq2SeqRun


class Label(TypedDict):
    """A run's columns in `metrics.csv` and `runs.csv`, and where its corpus is from."""

    experiment: str
    model: str
    setting: Any  # the depth or cutoff; in a finished run's record, a whole number
    condition: str
    seed: int
    recipe: str
    data: str
    origin: str | None
    metrics: list[str]
    sweep: NotRequired[dict[str, Any]]  # the swept settings' values


class Evaluation(Spec):
    """Where a sequence-to-sequence run's data is, and what is done with the run once it is trained."""

    key: str  # of its experiment in the config
    source: Source
    decodings: tuple[Decoding, ...]  # the first is greedy
    length_model: Fertility | None
    scoring: Scoring
    analyses: tuple[Analysis, ...]  # of its hidden states


class Run(Spec):
    experiment: str
    model: str
    setting: int | float | None
    spec: DyckRun | Seq2SeqRun
    recipe: str
    data: str  # the name of its task or corpus
    metrics: tuple[str, ...]  # the first is the one that tables lead with
    evaluation: Evaluation | None = None
    sweep: dict[str, Any] = {}

    def label(self) -> Label:
        label = Label(
            experiment=self.experiment,
            model=self.model,
            setting=self.setting,
            condition=self.spec.condition,
            seed=self.spec.seed,
            recipe=self.recipe,
            data=self.data,
            origin=self.evaluation.source.origin if self.evaluation else None,
            metrics=list(self.metrics),
        )
        return label | {"sweep": self.sweep} if self.sweep else label
