"""Expands a config into the runs that it asks for."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from eoslab.config.checks import check_experiment, with_options
from eoslab.config.corpora import Source, guess_from, located, name_of
from eoslab.config.experiment import variant_name
from eoslab.config.model_options import Link, ModelOptions, Swept
from eoslab.config.run import Evaluation, NamedTest, Run
from eoslab.config.schema import Config
from eoslab.config.seq2seq import Seq2Seq
from eoslab.config.training_options import fitted_to_data
from eoslab.core import registry, roles
from eoslab.core.errors import EoslabError
from eoslab.core.parts import Stop
from eoslab.core.specs.data import Corpus, Split, Test, Tokenizer
from eoslab.core.specs.evaluation import Analysis, Decoding, Reach, Scoring, Watch
from eoslab.core.specs.model import Model
from eoslab.core.specs.runs import Seq2SeqRun

MAX_RUNS = 100_000
Cutoff = int | float | None


class Variant(NamedTuple):
    """A model at one point of a sweep, with the models that it depends on."""

    name: str
    model: Model
    swept: Swept
    original: tuple[Link, Model] | None  # whose weights it takes
    start: Link | None  # that it is fine-tuned from


class Expansion:
    """Turns one sequence-to-sequence experiment's settings into runs."""

    def __init__(
        self,
        settings: Seq2Seq,
        name: str,
        key: str,
        options: ModelOptions,
        others: Callable[[str], "Expansion"],
    ) -> None:
        """`key` is the experiment's place in the config. `others` gives another experiment by its name."""
        self._settings = settings
        self._name = name
        self._key = key
        self._options = options
        self._others = others
        self._source = settings.source(key)
        self._languages = getattr(settings, "languages", None)
        self._files = {
            name: located(test.path, f"{key}.tests.{name}.path")
            for name, test in settings.tests.items()
            if test.path
        }
        self._shared = cache(self._data_and_evaluation)
        self._known: dict[tuple[str, Cutoff], Variant] = {}
        check_experiment(settings, self._source, options, key)

    def _variants(self, base: str, cutoff: Cutoff) -> dict[str, tuple[Model, Swept]]:
        return self._settings.variants(base, partial(self._options.model, base, cutoff))

    def _variant(self, base: str, cutoff: Cutoff, swept: Swept) -> Variant:
        """Build and check a model once, for all its seeds and conditions."""
        name = variant_name(base, swept)
        if (name, cutoff) not in self._known:
            start = self._options.start(base, cutoff, swept)
            original = self._options.original(base, cutoff, swept)

            def fitted(model: Model) -> Model:
                lengths = getattr(self._settings, "train_lengths", None)
                key = ".".join(self._options.key(base))
                resolved = model.resolved(self._languages)
                return fitted_to_data(
                    resolved, self._source, self._settings.conditions, lengths, bool(start), key
                )

            model = fitted(self._options.model(base, cutoff, swept))
            self._known[name, cutoff] = Variant(
                name, model, swept, original and (original[0], fitted(original[1])), start
            )
        return self._known[name, cutoff]

    def runs(self, seeds: list[int]) -> Iterator[Run]:
        settings = self._settings
        conditions = sorted(settings.conditions, key=lambda condition: condition != roles.with_eos())
        for cutoff, base in product(settings.cutoffs_used(), settings.models):
            for (model, swept), seed, condition in product(
                self._variants(base, cutoff).values(), seeds, conditions
            ):
                if model.takes_adversary or not settings.weight_of(condition):
                    yield self._run(base, swept, cutoff, seed, condition)

    def _run(self, base: str, swept: Swept, cutoff: Cutoff, seed: int, condition: str) -> Run:
        variant = self._variant(base, cutoff, swept)
        owner, trained_as = variant.original or (None, None)
        reweighted = variant.model.option("eos_weight") not in (0, 1)
        data, evaluation = self._shared(cutoff, variant.model.tokenizer(), condition, reweighted)
        spec = Seq2SeqRun(
            data=data,
            model=variant.model,
            condition=condition,
            adversary_weight=self._settings.weight_of(condition),
            seed=seed,
            trained_as=trained_as,
        )
        run = Run(
            experiment=self._name,
            model=variant.name,
            setting=cutoff,
            spec=spec,
            recipe="custom" if variant.start else self._settings.recipe(spec),
            data=self._source.name,
            metrics=evaluation.scoring.metrics,
            evaluation=evaluation,
            title=getattr(self._settings, "title", None),
            learned=self._settings.learned,
            sweep=swept,
            weights_of=owner and variant_name(owner.name, owner.swept),
        )
        if not (start := variant.start):
            return run
        home = self._others(start.experiment) if start.experiment else self
        key = ".".join((*self._options.key(base), "init_from"))
        earlier = home._run(
            start.name, start.swept, home._counterpart(cutoff, condition, key), seed, condition
        )
        self._options.check_start(base, variant.model, earlier.spec.model)
        return run.after(earlier)

    def _counterpart(self, cutoff: Cutoff, condition: str, key: str) -> Cutoff:
        """The cutoff of this experiment's run that a run with this cutoff and condition starts from."""
        cutoffs = self._settings.cutoffs_used()
        if self._source.corpus.readout != "generated" and condition not in self._settings.conditions:
            raise EoslabError(
                f"{key} names a model of {self._name}, which cannot have the condition {condition}."
            )
        if cutoff not in cutoffs and len(cutoffs) > 1:
            raise EoslabError(
                f"{key} names a model of {self._name}, which has several cutoffs, but not {cutoff}."
            )
        return cutoff if cutoff in cutoffs else cutoffs[0]

    def _data_and_evaluation(
        self, cutoff: Cutoff, tokenizer: Tokenizer | None, condition: str, reweighted: bool
    ) -> tuple[Split, Evaluation]:
        """The split and the evaluation of the runs at this cutoff.

        `tokenizer` is the model's own, if it has one. A `reweighted` model has an `eos_weight` to undo.
        """
        corpus = self._source.corpus
        if tokenizer:
            plain = tokenizer.model_copy(update={"template": None})
            changes: dict[str, object] = {"source_tokenizer": tokenizer, "target_tokenizer": plain}
            if self._lengths_would_differ():
                changes["split_tokenizers"] = corpus.source_tokenizer, corpus.target_tokenizer
            corpus = corpus.model_copy(update=changes)
        split = self._settings.split(corpus, cutoff)
        return split, self._evaluation(split, condition, reweighted)

    def _lengths_would_differ(self) -> bool:
        """Whether the models' tokenisers would give them different splits, which could not be compared."""
        settings = self._settings
        if getattr(settings, "train_lengths", None):  # which are in the task's own unit
            return False
        tokenizers = {
            model.resolved(self._languages).tokenizer()
            for cutoff in settings.cutoffs_used()
            for base in settings.models
            for model, _ in self._variants(base, cutoff).values()
        }
        if settings.length_of == "target":  # which a template leaves alone
            return len({tokenizer and tokenizer.hub for tokenizer in tokenizers}) > 1
        return len(tokenizers) > 1

    def _file_source(self, name: str, like: Corpus) -> Source:
        files, checksums = self._files[name]
        contents = {"source", "options", "checksums", "valid_checksums", "test_checksums", "sample"}
        corpus = Corpus(source="file", checksums=checksums, **like.model_dump(exclude=contents))
        return Source(
            corpus=corpus,
            name=name_of(files[0]),
            files=files,
            guess=guess_from(files, like.target_tokenizer.kind),
        )

    def _tests(self, split: Split) -> Iterator[NamedTest]:
        whole = split.model_copy(update={"test_size": None})
        yield from self._settings.own_tests(whole, self._source)
        draws = split.corpus.source != "file" and registry.tasks[split.corpus.source].draw
        for name, test in sorted(self._settings.tests.items()):
            spec = Test(
                split=whole,
                origin="task" if draws else "split",
                lengths=test.lengths,
                size=test.size or split.test_size,
            )
            if test.task_options:
                spec = with_options(spec, test, f"{self._key}.tests.{name}")
            source = self._file_source(name, split.corpus) if test.path else None
            if source:
                spec = spec.model_copy(update={"origin": "corpus", "corpus": source.corpus})
            yield NamedTest(name=name, spec=spec, source=source)

    def _analyses(self, reads: str) -> list[str]:
        wanted = list(registry.analyses) if self._settings.analyses is None else self._settings.analyses
        return [name for name in registry.analyses.ordered(wanted) if registry.analyses[name].reads == reads]

    def _scoring(self) -> Scoring:
        settings = self._settings
        return Scoring(
            metrics=(settings.metric, *sorted(set(settings.metrics) - {settings.metric})),
            oracle_window=settings.oracle_window,
            bleu_tokenizer=settings.bleu_tokenizer,
            language=settings.target_language(),
            analyses=tuple(self._analyses("outputs")),
            answer_after=settings.answer_after,
        )

    def _decoding(self, rules: list[Stop], beam: int) -> Decoding:
        settings = self._settings
        windowed = any(registry.metrics[name].window for name in self._scoring().metrics)
        return Decoding(
            stops=tuple(rule.name for rule in rules if beam == 1 or not rule.greedy_only),
            beam=beam,
            length_penalty=settings.length_penalty if beam > 1 else 0.0,
            max_length=settings.max_length,
            past_gold=settings.oracle_window if windowed and beam == 1 else 0,
            tests=settings.score_tests,
        )

    def _watch(self, split: Split, condition: str, tests: list[NamedTest]) -> Watch | None:
        settings = self._settings
        scored = bool(split.train_lengths) if settings.watch is None else settings.watch
        if not scored and not settings.tensorboard:
            return None
        stop = roles.validation_stop(registry.conditions[condition].eos)
        return Watch(
            decoding=self._decoding([registry.stops[stop]], 1) if scored else None,
            scoring=self._scoring(),
            longer=next((test.spec for test in tests if test.spec.purpose == "valid"), None),
            tensorboard=settings.tensorboard,
        )

    def _reach(self, rules: list[Stop]) -> Reach | None:
        if not (search := getattr(self._settings, "reach", None)) or not self._settings.score_tests:
            return None
        scoring = self._scoring().model_copy(update={"metrics": (self._settings.metric,), "analyses": ()})
        return Reach(search=search, stops=tuple(rule.name for rule in rules), scoring=scoring)

    def _evaluation(self, split: Split, condition: str, reweighted: bool) -> Evaluation:
        settings = self._settings
        rules = [registry.stops[name] for name in settings.stops]
        rules = [rule for rule in rules if registry.conditions[condition].eos or not rule.needs_eos]
        if not rules:
            raise EoslabError(
                f"{self._key}.stops = {settings.stops}: a -EOS model needs another, such as oracle."
            )
        rules = [rule for rule in rules if reweighted or not rule.needs_eos_weight]
        if not rules:
            raise EoslabError(
                f"{self._key}.stops = {settings.stops}: a model with no eos_weight needs another."
            )
        tests = [test for test in self._tests(split) if settings.score_tests or test.spec.purpose == "valid"]
        of_states = self._analyses("states") if settings.score_tests else []
        return Evaluation(
            key=self._key,
            source=self._source,
            decodings=tuple(self._decoding(rules, beam) for beam in sorted({1, *settings.beams})),
            length_model=settings.fertility if any(rule.length_model for rule in rules) else None,
            scoring=self._scoring(),
            analyses=tuple(Analysis(name=name, examples=settings.state_examples) for name in of_states),
            tests=tuple(tests),
            watch=self._watch(split, condition, tests),
            reach=self._reach(rules),
        )


def expand(config: Config) -> list[Run]:
    """One run for each experiment, model, setting, condition and seed of the config."""
    seeds = {name: own.seeds or config.seeds for name, own in config.chosen.items()}
    count = sum(len(seeds[name]) * math.prod(map(len, own.axes())) for name, own in config.chosen.items())
    if count > MAX_RUNS:
        raise EoslabError(f"The config asks for {count:,} runs. The limit is {MAX_RUNS:,}.")
    keys = {name: f"datasets.{name}" if name in config.datasets else name for name in config.sections}
    sections = {name: own for name, own in config.sections.items() if isinstance(own, Seq2Seq)}
    options: dict[str, ModelOptions] = {}
    options.update(
        {name: ModelOptions(own.model_options, keys[name], options) for name, own in sections.items()}
    )

    @cache
    def expansion(name: str) -> Expansion:
        return Expansion(sections[name], name, keys[name], options[name], expansion)

    runs: list[Run] = []
    for name, own in config.chosen.items():
        runs += (
            expansion(name).runs(seeds[name]) if name in sections else own.runs(name, keys[name], seeds[name])
        )
    return runs
