"""The config keys of a sequence-to-sequence experiment. `expansion.py` turns them into runs."""

import re
from collections.abc import Sized
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from eoslab.config.corpora import Source
from eoslab.config.experiment import Experiment
from eoslab.config.model_options import reduced_presets
from eoslab.config.recipes import presets_followed
from eoslab.config.run import NamedTest
from eoslab.config.tests import TestName, TestSettings
from eoslab.config.values import (
    AnalysisName,
    Cutoff,
    Listed,
    MetricName,
    Some,
    StopName,
)
from eoslab.core import registry
from eoslab.core.specs.data import Corpus, Side, Split, Test
from eoslab.core.specs.evaluation import BleuTokenizer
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
    longest training target and the `proportional` length. If that leaves no room for a reference, it is 10
    more than twice the reference's length. It never exceeds 4,096."""
    fertility: Fertility = Fertility()
    """The settings of the length model behind the `fertility` stop rule."""
    sample: Count | None = None
    """How many pairs are drawn from the corpus, if not all."""
    held_out_share: Share = 0.05
    """The share of short pairs that is held out, for validation and as the in-domain set."""
    held_out_max: Count = 1100
    """The most pairs that are held out."""
    hold_out: re.Pattern[str] | None = None
    """A regular expression for sources to keep out of training, such as `jump (left|right) thrice`. Those
    within the cutoff are the test `template`, and all pairs past the cutoff are left out."""
    hold_out_repeats: bool = False
    """Whether a source with five or more copies may be held out, as in release 0.2. All its copies then leave
    training."""
    test_size: Count | None = None
    """How many long examples are tested, if not all. An official split ignores the scale's value."""
    tests: dict[TestName, TestSettings] = {}
    """Further tests, each under a name that becomes its `domain`. Adding one trains nothing."""
    score_tests: bool = True
    """With `false`, runs are scored on validation examples alone, so that you can choose among them."""
    watch: bool | None = None
    """Whether the main metric is scored on validation examples as training goes on. Unset, it is with
    `train_lengths`."""
    tensorboard: bool = False
    """Whether training writes curves under `results/tensorboard/`, which needs the `tensorboard` extra."""
    analyses: Listed[AnalysisName] | None = None
    """The analyses to make, if not all. With `[]`, no job examines hidden states."""
    state_examples: Count = 500
    """How many examples of each domain have their hidden states examined."""
    metric: MetricName = "exact_match"
    """The metric that tables, figures and verdicts lead with."""
    metrics: Listed[MetricName] = []
    """Further metrics, each with a table of its own. Adding one trains nothing."""
    answer_after: Annotated[str, Field(pattern=r"^\S+$")] | None = None
    """For a scratchpad: metrics see only what follows the last such token, in outputs and references."""
    oracle_window: Annotated[Integer, Field(ge=0, le=1000)] = 7
    """How many tokens either side of the reference's length the BLEU oracle looks."""
    bleu_tokenizer: BleuTokenizer | None = None
    """sacreBLEU's tokeniser. Unset, it follows the target's language or script."""

    @model_validator(mode="after")
    def _holds_out_within_cutoffs(self) -> Self:
        if self.hold_out and not (self.cutoffs and all(isinstance(cutoff, int) for cutoff in self.cutoffs)):
            raise ValueError("`hold_out` needs `cutoffs` that are whole numbers")
        return self

    @model_validator(mode="after")
    def _can_be_learned(self) -> Self:
        low, high = registry.metrics[self.metric].range
        if self.learned is not None and (
            (low is not None and self.learned < low) or (high is not None and self.learned > high)
        ):
            raise ValueError(f"`learned` lies outside the range of {self.metric}")
        return self

    def source(self, key: str) -> Source:
        raise NotImplementedError

    def target_language(self) -> str | None:
        """The targets' language for BLEU, where their tokeniser does not say."""
        return None

    def recipe(self, run: Seq2SeqRun) -> str:
        return "reduced" if presets_followed(run) & reduced_presets().keys() else "custom"

    def axes(self) -> list[Sized]:
        return [*super().axes(), self.cutoffs_used(), self.models]

    def split(self, corpus: Corpus, cutoff: int | float | None) -> Split:
        sizes = self.model_dump(
            include={"held_out_share", "held_out_max", "hold_out_repeats", "test_size", "length_of"}
        )
        pattern = self.hold_out.pattern if self.hold_out else None
        return Split(corpus=corpus, cutoff=cutoff, held_out_pattern=pattern, **sizes)

    def own_tests(self, split: Split, source: Source) -> list[NamedTest]:
        """The named tests that the experiment's other settings imply. `split` has no `test_size`."""
        if not split.held_out_pattern:
            return []
        spec = Test(
            split=split,
            origin="corpus",
            corpus=split.corpus,
            lengths=(1, int(split.cutoff or 0)),
            pattern=split.held_out_pattern,
            size=self.test_size,
        )
        return [NamedTest(name="template", spec=spec, source=source)]

    def cutoffs_used(self) -> list[Any]:
        return self.cutoffs or [None]
