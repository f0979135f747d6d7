"""The experiment on German to English."""

from typing import Any

from eoslab.config.corpora import Guess, Source, guess_from, located, name_of
from eoslab.config.dataset import FromFiles
from eoslab.config.values import (
    Cutoff,
    Files,
    MetricName,
    Some,
)
from eoslab.core.specs.data import Corpus, Layout, Tokenizer
from eoslab.core.specs.numbers import Count
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.papers.newman.recipes import TRANSLATION_PRESETS, recipe_of

EUROPARL_URL = "https://www.statmt.org/europarl/v9/training/europarl-v9.de-en.tsv.gz"
EUROPARL_SHA256 = "c2aef75d81bf06b22e4a9237319c1d53ba9668a13cb155c6b1361182cd3abc84"
EUROPARL_FILE = "results/data/downloads/europarl-v9.de-en.tsv.gz"
_SAMPLE = 500_000


class Translation(FromFiles):
    """The experiment on German to English."""

    cutoffs: Some[Cutoff]
    corpus: Files = ["synthetic"]
    """`synthetic`, `europarl`, a file, or two aligned files. German comes first."""
    sample: Count | None = _SAMPLE
    metric: MetricName = "bleu"

    def _corpus(self, source: str, **files: Any) -> Corpus:
        return Corpus(
            source=source,
            source_tokenizer=Tokenizer(kind="moses", language="de"),
            target_tokenizer=Tokenizer(kind="moses", language="en"),
            drop_final_punctuation=True,
            sample=self.sample,
            **files,
        )

    def _europarl(self, files: tuple[str, ...]) -> Source:
        layout = Layout(format="tsv", columns=(1, 2), header=False)
        return Source(
            corpus=self._corpus("file", checksums=(EUROPARL_SHA256,), layout=layout),
            name="europarl-v9",
            origin=EUROPARL_URL,
            files=files,
            guess=Guess(pairs=1_800_000),
        )

    def source(self, key: str) -> Source:
        if self.corpus == ["synthetic"]:
            return Source(corpus=self._corpus("synthetic"), name="synthetic")
        if self.corpus == ["europarl"]:
            return self._europarl((EUROPARL_FILE,))
        files, checksums = located(self.corpus, f"{key}.corpus", ", or synthetic or europarl")
        if checksums == (EUROPARL_SHA256,):  # downloaded by hand
            return self._europarl(files)
        return Source(
            corpus=self._corpus("file", checksums=checksums, layout=self.layout()),
            name=self.name or name_of(files[0]),
            origin=self.origin or None,
            files=files,
            guess=guess_from(files, "moses"),
        )

    def recipe(self, run: Seq2SeqRun) -> str:
        corpus = run.data.corpus
        papers_corpus = corpus.checksums == (EUROPARL_SHA256,) and corpus.sample == _SAMPLE
        return recipe_of(run, TRANSLATION_PRESETS, papers_corpus)
