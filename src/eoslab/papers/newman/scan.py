"""The experiment on SCAN."""

from typing import ClassVar

from eoslab.config.corpora import Guess, Source
from eoslab.config.run import Label
from eoslab.config.seq2seq import Seq2Seq
from eoslab.config.values import Some
from eoslab.core.specs.data import Corpus
from eoslab.core.specs.numbers import Count
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.papers.newman.recipes import SCAN_PRESETS, recipe_of
from eoslab.tasks.scan import LONGEST


class Scan(Seq2Seq):
    """The experiment on SCAN."""

    also_builds: ClassVar[tuple[str, ...]] = ("results/data/scan/tasks.txt",)

    cutoffs: Some[Count]  # type: ignore[assignment]
    max_length: Count | None = 50

    @classmethod
    def publishes_states(cls, label: Label) -> bool:
        return label["recipe"] == "paper" and label["setting"] == 22

    def source(self, key: str) -> Source:
        guess = Guess(short_share=(0.55, 0.45 / LONGEST), mean_length=0.5)
        return Source(corpus=Corpus(source="scan", sample=self.sample), name="scan", guess=guess)

    def recipe(self, run: Seq2SeqRun) -> str:
        return recipe_of(run, SCAN_PRESETS, papers_corpus=run.data.corpus.sample is None)
