"""The config keys of a sequence-to-sequence experiment, and the runs that they ask for."""

from collections.abc import Iterator, Sized
from functools import partial
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from eoslab.config.corpora import Source
from eoslab.config.experiment import Experiment
from eoslab.config.model_options import reduced_presets, seq2seq_model
from eoslab.config.recipes import presets_followed
from eoslab.config.run import Evaluation, Run
from eoslab.config.values import (
    AnalysisName,
    Cutoff,
    Listed,
    MetricName,
    Some,
    StopName,
)
from eoslab.core import registry, roles
from eoslab.core.errors import EoslabError, choices
from eoslab.core.specs.data import Corpus, Side, Split, Tokenizer
from eoslab.core.specs.evaluation import Analysis, BleuTokenizer, Decoding, Scoring
from eoslab.core.specs.model import Model
from eoslab.core.specs.numbers import Count, Few, Integer, NonNegative, Share
from eoslab.core.specs.runs import Fertility, Seq2SeqRun


class Seq2Seq(Experiment):
    cutoffs: Some[Cutoff] | None = None
    """The greatest length in training, in tokens. Except on SCAN, a number below 1 is a quantile."""
    length_of: Side = "target"
    """Whose length the cutoff, the domains and the plots go by. The oracle always gives the target's."""
    models: Some[str] = ["lstm", "transformer"]
    """Names in `model_options`, presets, or kinds that need no settings."""
    model_options: dict[str, dict[str, Any]] = {}
    """Changes to models, and new ones. Each may have a `preset` to start from, and changes `by_cutoff`."""
    stops: Some[StopName] = ["eos", "fertility", "oracle", "proportional"]
    """The ways in which outputs are ended."""
    beams: Some[Few] = [1]
    """The beam widths. Greedy decoding is always included, and width 4 adds stops such as `eos_beam4`."""
    length_penalty: NonNegative = 0.0
    """A beam ranks outputs by log probability over length to this power."""
    max_length: Count | None = None
    """Where an output that nothing has ended is cut. Unset, it is 10 more than four times the larger of the
    longest training target and the `proportional` length. It never exceeds 4,096."""
    fertility: Fertility = Fertility()
    """The settings of the length model behind the `fertility` stop rule."""
    sample: Count | None = None
    """How many pairs are drawn from the corpus, if not all."""
    held_out_share: Share = 0.05
    """The share of short pairs that is held out, for validation and as the in-domain set."""
    held_out_max: Count = 1100
    """The most pairs that are held out."""
    hold_out_repeats: bool = False
    """Whether a source with five or more copies may be held out, as in release 0.2. All its copies then leave
    training."""
    test_size: Count | None = None
    """How many long examples are tested, if not all. An official split ignores the scale's value."""
    analyses: Listed[AnalysisName] | None = None
    """The analyses to make, if not all. With `[]`, no job examines hidden states."""
    state_examples: Count = 500
    """How many examples of each domain have their hidden states examined."""
    metric: MetricName = "exact_match"
    """The metric that tables, figures and verdicts lead with."""
    metrics: Listed[MetricName] = []
    """Further metrics, each with a table of its own. Adding one trains nothing."""
    oracle_window: Annotated[Integer, Field(ge=0, le=1000)] = 7
    """How many tokens either side of the reference's length the BLEU oracle looks."""
    bleu_tokenizer: BleuTokenizer | None = None
    """sacreBLEU's tokeniser. Unset, it follows the target's language or script."""

    def source(self, key: str) -> Source:
        raise NotImplementedError

    def target_language(self) -> str | None:
        """For BLEU, where the targets' tokeniser does not say."""
        return None

    def recipe(self, run: Seq2SeqRun) -> str:
        return "reduced" if presets_followed(run) & reduced_presets().keys() else "custom"

    def axes(self) -> list[Sized]:
        return [*super().axes(), self.cutoffs or [None], self.models]

    def runs(self, name: str, key: str, seeds: list[int]) -> Iterator[Run]:
        source = self.source(key)
        self._check_models(key)
        self._check_cutoffs(source, key)
        conditions = sorted(self.conditions, key=lambda condition: condition != roles.with_eos())
        evaluations = {condition: self._evaluation(source, key, condition) for condition in conditions}
        cutoffs: list[Any] = self.cutoffs or [None]
        for cutoff, base in product(cutoffs, self.models):
            variants = self.variants(base, partial(seq2seq_model, base, self.model_options, cutoff, key))
            for variant, seed, condition in product(variants, seeds, conditions):
                model, swept = variants[variant]
                weight = self.weight_of(condition)
                if weight and not model.takes_adversary:
                    continue
                model = model.resolved()
                data = self._split(source.corpus, model.tokenizer(), cutoff)
                spec = Seq2SeqRun(
                    data=data, model=model, condition=condition, adversary_weight=weight, seed=seed
                )
                yield Run(
                    experiment=name,
                    model=variant,
                    setting=cutoff,
                    spec=spec,
                    recipe=self.recipe(spec),
                    data=source.name,
                    metrics=evaluations[condition].scoring.metrics,
                    evaluation=evaluations[condition],
                    sweep=swept,
                )

    def _split(self, corpus: Corpus, tokenizer: Tokenizer | None, cutoff: int | float | None) -> Split:
        """`tokenizer` is the model's own, if it has one."""
        if tokenizer:
            corpus = corpus.model_copy(update={"source_tokenizer": tokenizer, "target_tokenizer": tokenizer})
        sizes = self.model_dump(
            include={"held_out_share", "held_out_max", "hold_out_repeats", "test_size", "length_of"}
        )
        return Split(corpus=corpus, cutoff=cutoff, **sizes)

    def _analyses(self, reads: str) -> list[str]:
        wanted = list(registry.analyses) if self.analyses is None else self.analyses
        return [name for name in registry.analyses.ordered(wanted) if registry.analyses[name].reads == reads]

    def _scoring(self) -> Scoring:
        return Scoring(
            metrics=(self.metric, *sorted(set(self.metrics) - {self.metric})),
            oracle_window=self.oracle_window,
            bleu_tokenizer=self.bleu_tokenizer,
            language=self.target_language(),
            analyses=tuple(self._analyses("outputs")),
        )

    def _evaluation(self, source: Source, key: str, condition: str) -> Evaluation:
        rules = [registry.stops[name] for name in self.stops]
        rules = [rule for rule in rules if registry.conditions[condition].eos or not rule.needs_eos]
        if not rules:
            raise EoslabError(f"{key}.stops = {self.stops}: a -EOS model needs another, such as oracle.")
        scoring = self._scoring()
        windowed = any(registry.metrics[name].window for name in scoring.metrics)
        decodings = [
            Decoding(
                stops=tuple(rule.name for rule in rules if beam == 1 or not rule.greedy_only),
                beam=beam,
                length_penalty=self.length_penalty if beam > 1 else 0.0,
                max_length=self.max_length,
                past_gold=self.oracle_window if windowed and beam == 1 else 0,
            )
            for beam in sorted({1, *self.beams})
        ]
        return Evaluation(
            key=key,
            source=source,
            decodings=tuple(decodings),
            length_model=self.fertility if any(rule.length_model for rule in rules) else None,
            scoring=scoring,
            analyses=tuple(
                Analysis(name=name, examples=self.state_examples) for name in self._analyses("states")
            ),
        )

    def _models(self, key: str) -> list[Model]:
        return [seq2seq_model(name, self.model_options, None, key) for name in self.models]

    def _check_models(self, key: str) -> None:
        for name in self.model_options.keys() - {*self.models, "lstm", "transformer"}:
            try:
                seq2seq_model(name, self.model_options, None, key)
            except EoslabError as error:
                raise EoslabError(f"{error}\nIf {name!r} is a slip: {choices(name, self.models)}") from None
        models = self._models(key)
        for name in self.conditions:
            if registry.conditions[name].adversary and not any(model.takes_adversary for model in models):
                raise EoslabError(
                    f"{key}.conditions has {name!r}, which the kind {models[0].kind} cannot take."
                )

    def _check_cutoffs(self, source: Source, key: str) -> None:
        """Against the lengths that the task declares, if it is those that the cutoffs measure."""
        if (
            source.files
            or self.length_of == "source"
            or any(model.tokenizer() for model in self._models(key))
        ):
            return
        lengths = registry.tasks[source.corpus.source].lengths
        for cutoff in self.cutoffs or ():
            if lengths and isinstance(cutoff, int) and not lengths[0] <= cutoff < lengths[1]:
                lack = "training" if cutoff < lengths[0] else "test"
                raise EoslabError(
                    f"{key}.cutoffs has {cutoff}, which leaves no {lack} data: "
                    f"it should be from {lengths[0]} to {lengths[1] - 1}."
                )
