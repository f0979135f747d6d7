"""The experiment on SCAN."""

import re
from typing import Annotated, ClassVar

from pydantic import AfterValidator

from eoslab.config.corpora import Guess, Source
from eoslab.config.run import Label, NamedTest
from eoslab.config.seq2seq import Seq2Seq
from eoslab.config.values import (
    Some,
)
from eoslab.core.specs.data import Corpus, Split, Test
from eoslab.core.specs.numbers import Count
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.papers.newman.recipes import SCAN_PRESETS, recipe_of
from eoslab.tasks.scan import CLAUSES, LONGEST

_SLOTS = {"VERB": "(walk|run|jump|look)", "SIDE": "(left|right)"}


def _pattern(template: str) -> str:
    """A whole clause of a command."""
    clause = " ".join(_SLOTS.get(word, re.escape(word)) for word in template.split())
    return f"(^|and |after ){clause}($| and| after)"


def _matches_commands(template: str) -> str:
    if not any(re.search(_pattern(template), clause) for clause in CLAUSES):
        raise ValueError("Input should be a clause of SCAN, in which VERB and SIDE may stand for words")
    return template


class Scan(Seq2Seq):
    """The experiment on SCAN."""

    also_builds: ClassVar[tuple[str, ...]] = ("results/data/scan/tasks.txt",)

    cutoffs: Some[Count]  # type: ignore[assignment]
    max_length: Count | None = 50
    hold_out: Annotated[str, AfterValidator(_matches_commands)] | None = None
    """A template to keep out of training, such as `VERB opposite SIDE thrice`. Its commands within
    the cutoff are the test `template`, and commands past the cutoff are left out."""

    def split(self, corpus: Corpus, cutoff: int | float | None) -> Split:
        pattern = _pattern(self.hold_out) if self.hold_out else None
        return super().split(corpus, cutoff).model_copy(update={"held_out_pattern": pattern})

    def own_tests(self, split: Split, source: Source) -> list[NamedTest]:
        if not split.held_out_pattern:
            return []
        lengths = 1, int(split.cutoff or LONGEST)
        spec = Test(
            split=split,
            origin="corpus",
            corpus=split.corpus,
            lengths=lengths,
            pattern=split.held_out_pattern,
            size=self.test_size,
        )
        return [NamedTest(name="template", spec=spec, source=source)]

    @classmethod
    def publishes_states(cls, label: Label) -> bool:
        return label["recipe"] == "paper" and label["setting"] == 22

    def source(self, key: str) -> Source:
        guess = Guess(short_share=(0.55, 0.45 / LONGEST), mean_length=0.5)
        return Source(corpus=Corpus(source="scan", sample=self.sample), name="scan", guess=guess)

    def recipe(self, run: Seq2SeqRun) -> str:
        if run.data.held_out_pattern:
            return "custom"
        return recipe_of(run, SCAN_PRESETS, papers_corpus=run.data.corpus.sample is None)
