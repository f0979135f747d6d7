"""Expands a config into the runs that it asks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from eoslab.config import corpora
from eoslab.config.load import choices
from eoslab.config.models import dyck_model, seq2seq_model, with_engine
from eoslab.config.recipes import paper_dyck_data, recipe
from eoslab.config.schema import BUILT_IN, Config, Experiment, Seq2Seq
from eoslab.data import scan, synthetic
from eoslab.errors import EoslabError
from eoslab.specs import Condition, DyckData, DyckRun, Metric, Scoring, Seq2SeqRun, Split

_GENERATED_LENGTHS = {"scan": (1, scan.LONGEST), "synthetic": (synthetic.SHORTEST, synthetic.LONGEST)}


@dataclass(frozen=True)
class Task:
    """What the runs of one sequence-to-sequence experiment share."""

    key: str  # in the config
    settings: Seq2Seq
    source: corpora.Source
    scoring: Scoring


@dataclass(frozen=True)
class Run:
    experiment: str
    model: str
    spec: DyckRun | Seq2SeqRun
    task: Task | None = None

    @property
    def setting(self) -> int | float | None:
        return self.spec.data.depth if isinstance(self.spec, DyckRun) else self.spec.data.cutoff

    def label(self) -> dict[str, Any]:
        """The run's columns in `metrics.csv`, and where its corpus is from."""
        return {
            "experiment": self.experiment,
            "model": self.model,
            "setting": self.setting,
            "condition": self.spec.condition,
            "seed": self.spec.seed,
            "recipe": recipe(self.experiment, self.spec),
            "data": self.task.source.name if self.task else "dyck",
            "origin": self.task.source.origin if self.task else None,
        }


def expand(config: Config) -> list[Run]:
    runs: list[Run] = []
    for name in [*BUILT_IN, *sorted(config.datasets)]:
        if config.experiments is None or name in config.experiments:
            runs += _dyck_runs(config) if name == "dyck" else _seq2seq_runs(config, name, _task(config, name))
    return runs


def _weight(settings: Experiment, condition: Condition) -> float:
    return settings.adversary_weight if condition == "adversarial" else 0.0


def _dyck_runs(config: Config) -> Iterator[Run]:
    settings = config.dyck
    changes = settings.model_dump(include=set(DyckData.model_fields), exclude_none=True)
    for depth, seed, condition in product(
        settings.depths, settings.seeds or config.seeds, settings.conditions
    ):
        spec = DyckRun(
            data=paper_dyck_data(depth, seed).model_copy(update=changes),
            model=with_engine(dyck_model(depth, settings.model), condition, config.device),
            condition=condition,
            adversary_weight=_weight(settings, condition),
            seed=seed,
        )
        yield Run("dyck", "lstm", spec)


def _task(config: Config, name: str) -> Task:
    if name == "scan":
        return Task(name, config.scan, corpora.scan_source(config.scan), Scoring(metric="exact_match"))
    metric: Metric = "bleu" if name == "translation" else config.datasets[name].metric
    if name == "translation":
        scoring = Scoring(metric=metric, oracle_window=config.translation.oracle_window)
        return Task(name, config.translation, corpora.translation_source(config.translation), scoring)
    settings = config.datasets[name]
    scoring = Scoring(metric=metric, oracle_window=settings.oracle_window)
    return Task(f"datasets.{name}", settings, corpora.dataset_source(name, settings), scoring)


def _seq2seq_runs(config: Config, name: str, task: Task) -> Iterator[Run]:
    settings, corpus = task.settings, task.source.corpus
    _check(task)
    cutoffs: list[Any] = settings.cutoffs or [None]
    for cutoff, model_name in product(cutoffs, settings.models):
        model = seq2seq_model(model_name, settings.model_options, cutoff, task.key)
        sizes = settings.model_dump(include={"held_out_share", "held_out_max", "test_size"})
        conditions = sorted(settings.conditions, key=lambda condition: condition != "eos")
        for seed, condition in product(settings.seeds or config.seeds, conditions):
            if condition != "adversarial" or model.kind == "rnn":
                spec = Seq2SeqRun(
                    data=Split(corpus=corpus, cutoff=cutoff, **sizes),
                    model=with_engine(model, condition, config.device),
                    condition=condition,
                    adversary_weight=_weight(settings, condition),
                    seed=seed,
                )
                yield Run(name, model_name, spec, task)


def _check(task: Task) -> None:
    """Refuse, before any job starts, what can be seen to fail."""
    key, settings = task.key, task.settings
    for name in settings.model_options.keys() - {*settings.models, "lstm", "transformer"}:
        try:
            seq2seq_model(name, settings.model_options, None, key)
        except EoslabError as error:
            raise EoslabError(f"{error}\nIf {name!r} is a slip: {choices(name, settings.models)}") from None
    kinds = {seq2seq_model(name, settings.model_options, None, key).kind for name in settings.models}
    if "adversarial" in settings.conditions and "rnn" not in kinds:
        raise EoslabError(f"{key}.conditions has 'adversarial', which needs a PyTorch model (kind: rnn).")
    if set(settings.stops) <= {"eos"} and not set(settings.conditions) <= {"eos", "adversarial"}:
        raise EoslabError(f"{key}.stops = {settings.stops}: a -EOS model needs another, such as oracle.")
    if lengths := _GENERATED_LENGTHS.get(task.source.corpus.source):
        for cutoff in settings.cutoffs or ():
            if isinstance(cutoff, int) and not lengths[0] <= cutoff < lengths[1]:
                lack = "training" if cutoff < lengths[0] else "test"
                raise EoslabError(
                    f"{key}.cutoffs has {cutoff}, which leaves no {lack} data: "
                    f"it should be from {lengths[0]} to {lengths[1] - 1}."
                )
