"""Expands a config into the runs that it asks for."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NotRequired, TypeVar

from typing_extensions import TypedDict

from eoslab import registry
from eoslab.config import corpora
from eoslab.config.models import dyck_model, seq2seq_model
from eoslab.config.recipes import paper_dyck_data, recipe
from eoslab.config.schema import BUILT_IN, Config, Experiment, Seq2Seq
from eoslab.errors import EoslabError, choices
from eoslab.specs import (
    Analysis,
    Decoding,
    DyckData,
    DyckRun,
    Fertility,
    Scoring,
    Seq2SeqRun,
    Spec,
    Split,
    Training,
)

MAX_RUNS, MAX_SYMBOLS = 100_000, 2 * 10**10
Swept = dict[str, Any]
M = TypeVar("M", bound=Training)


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
    source: corpora.Source
    decodings: tuple[Decoding, ...]  # the first is greedy
    length_model: Fertility | None
    scoring: Scoring
    analysis: Analysis


class Run(Spec):
    experiment: str
    model: str
    spec: DyckRun | Seq2SeqRun
    evaluation: Evaluation | None = None
    sweep: dict[str, Any] = {}

    @property
    def setting(self) -> int | float | None:
        return self.spec.data.depth if isinstance(self.spec, DyckRun) else self.spec.data.cutoff

    def label(self) -> Label:
        source = self.evaluation and self.evaluation.source
        label = Label(
            experiment=self.experiment,
            model=self.model,
            setting=self.setting,
            condition=self.spec.condition,
            seed=self.spec.seed,
            recipe=recipe(self.experiment, self.spec),
            data=source.name if source else "dyck",
            origin=source.origin if source else None,
            metrics=list(self.evaluation.scoring.metrics) if self.evaluation else ["closing_accuracy"],
        )
        return label | {"sweep": self.sweep} if self.sweep else label


def expand(config: Config) -> list[Run]:
    names = [name for name in [*BUILT_IN, *sorted(config.datasets)] if name in (config.experiments or [name])]
    if (count := sum(_count(config, name) for name in names)) > MAX_RUNS:
        raise EoslabError(f"The config asks for {count:,} runs. The limit is {MAX_RUNS:,}.")
    runs: list[Run] = []
    for name in names:
        runs += _dyck_runs(config) if name == "dyck" else _seq2seq_runs(config, name)
    return runs


def _settings(config: Config, name: str) -> Any:
    return getattr(config, name) if name in BUILT_IN else config.datasets[name]


def _count(config: Config, name: str) -> int:
    own = _settings(config, name)
    axes = [own.depths] if name == "dyck" else [own.cutoffs or [None], own.models]
    return math.prod(map(len, [*axes, own.seeds or config.seeds, own.conditions, *own.sweep.values()]))


def _weight(settings: Experiment, condition: str) -> float:
    return settings.adversary_weight if registry.conditions[condition].adversary else 0.0


def _variants(name: str, settings: Experiment, build: Callable[[Swept], M]) -> dict[str, tuple[M, Swept]]:
    """The model at each point of the sweep, by a name such as `lstm hidden=32`, with its values there."""
    keys, found = sorted(settings.sweep), dict[str, tuple[M, Swept]]()
    for point in product(*(settings.sweep[key] for key in keys)):
        model = build(dict(zip(keys, point, strict=True)))
        values = {key: getattr(model, key) for key in keys}
        found[" ".join([name, *(f"{key}={value}" for key, value in values.items())])] = model, values
    return dict(sorted(found.items()))


def _dyck_runs(config: Config) -> Iterator[Run]:
    settings = config.dyck
    changes = settings.model_dump(include=set(DyckData.model_fields), exclude_none=True)
    for depth in settings.depths:
        variants = _variants(settings.model_name, settings, partial(dyck_model, depth, settings.model))
        for name, seed, condition in product(variants, settings.seeds or config.seeds, settings.conditions):
            (model, swept), weight = variants[name], _weight(settings, condition)
            if weight or config.device == "cuda" or model.optimizer != "adam":  # beyond the fused engine
                model = model.model_copy(update={"engine": "torch"})
            data = paper_dyck_data(depth, seed).model_copy(update=changes)
            if data.symbols > MAX_SYMBOLS:
                raise EoslabError(f"dyck asks for {data.symbols:,} brackets. The limit is {MAX_SYMBOLS:,}.")
            spec = DyckRun(data=data, model=model, condition=condition, adversary_weight=weight, seed=seed)
            yield Run(experiment="dyck", model=name, spec=spec, sweep=swept)


def _seq2seq_runs(config: Config, name: str) -> Iterator[Run]:
    settings: Seq2Seq = _settings(config, name)
    key = name if name in BUILT_IN else f"datasets.{name}"
    source = corpora.source_of(settings, key)
    _check(settings, source, key)
    sizes = settings.model_dump(include={"held_out_share", "held_out_max", "test_size", "length_of"})
    conditions = sorted(settings.conditions, key=lambda condition: condition != "eos")
    evaluations = {condition: _evaluation(settings, source, key, condition) for condition in conditions}
    cutoffs: list[Any] = settings.cutoffs or [None]
    for cutoff, base in product(cutoffs, settings.models):
        variants = _variants(
            base, settings, partial(seq2seq_model, base, settings.model_options, cutoff, key)
        )
        for variant, seed, condition in product(variants, settings.seeds or config.seeds, conditions):
            (model, swept), weight = variants[variant], _weight(settings, condition)
            if model.takes_adversary or not weight:
                model, corpus = model.settled(bool(weight), config.device), source.corpus
                if own := model.tokenizer():
                    corpus = corpus.model_copy(update={"source_tokenizer": own, "target_tokenizer": own})
                data = Split(corpus=corpus, cutoff=cutoff, **sizes)
                spec = Seq2SeqRun(
                    data=data, model=model, condition=condition, adversary_weight=weight, seed=seed
                )
                yield Run(
                    experiment=name, model=variant, spec=spec, evaluation=evaluations[condition], sweep=swept
                )


def _evaluation(settings: Seq2Seq, source: corpora.Source, key: str, condition: str) -> Evaluation:
    rules = [registry.stops[name] for name in settings.stops]
    rules = [rule for rule in rules if registry.conditions[condition].eos or not rule.needs_eos]
    if not rules:
        raise EoslabError(f"{key}.stops = {settings.stops}: a -EOS model needs another, such as oracle.")
    scoring = settings.scoring()
    window = scoring.oracle_window * any(registry.metrics[name].window for name in scoring.metrics)
    decodings = [
        Decoding(
            stops=tuple(rule.name for rule in rules if beam == 1 or not rule.greedy_only),
            beam=beam,
            length_penalty=settings.length_penalty if beam > 1 else 0.0,
            max_length=settings.max_length,
            past_gold=window if beam == 1 else 0,
        )
        for beam in sorted({1, *settings.beams})
    ]
    return Evaluation(
        key=key,
        source=source,
        decodings=tuple(decodings),
        length_model=settings.fertility if any(rule.length_model for rule in rules) else None,
        scoring=scoring,
        analysis=Analysis(examples=settings.state_examples),
    )


def _check(settings: Seq2Seq, source: corpora.Source, key: str) -> None:
    """Refuse, before any job starts, what can be seen to fail."""
    for name in settings.model_options.keys() - {*settings.models, "lstm", "transformer"}:
        try:
            seq2seq_model(name, settings.model_options, None, key)
        except EoslabError as error:
            raise EoslabError(f"{error}\nIf {name!r} is a slip: {choices(name, settings.models)}") from None
    models = [seq2seq_model(name, settings.model_options, None, key) for name in settings.models]
    for name in settings.conditions:
        if registry.conditions[name].adversary and not any(model.takes_adversary for model in models):
            raise EoslabError(f"{key}.conditions has {name!r}, which the kind {models[0].kind} cannot take.")
    own_lengths = source.files or settings.length_of == "source" or any(model.tokenizer() for model in models)
    if lengths := not own_lengths and registry.tasks[source.corpus.source].lengths:
        for cutoff in settings.cutoffs or ():
            if isinstance(cutoff, int) and not lengths[0] <= cutoff < lengths[1]:
                lack = "training" if cutoff < lengths[0] else "test"
                raise EoslabError(
                    f"{key}.cutoffs has {cutoff}, which leaves no {lack} data: "
                    f"it should be from {lengths[0]} to {lengths[1] - 1}."
                )
