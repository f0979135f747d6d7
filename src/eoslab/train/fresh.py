"""Batches of examples that are drawn anew. Each follows from the run's seed and its own number alone."""

from statistics import fmean

import numpy as np

from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import EOS, PAD, Vocabularies, encode_source, pad
from eoslab.data.drawn import Drawer
from eoslab.data.examples import Example
from eoslab.engines.learner import Pairs
from eoslab.train.conditioning import conditioned

_EPOCH = 200  # steps, which only the `plateau` schedule heeds
_AHEAD = 16  # batches drawn in a row, since a step drives the drawing code out of the CPU's cache


class FreshBatches:
    def __init__(self, run: Seq2SeqRun, vocabularies: Vocabularies, sample: list[Example]) -> None:
        """A batch of tokens has as many examples as fill it on average, going by the `sample`."""
        assert run.data.train_lengths
        self._run = run
        self._lengths = run.data.train_lengths
        self._source, self._target = vocabularies
        self._drawer = Drawer(run.data.corpus)
        self._shortest = min(example.length for example in sample)
        self._ready: dict[int, Pairs] = {}
        self._count = run.model.batch_size
        if run.model.batch_unit == "tokens":
            size = fmean(max(one.length + 1, len(one.source.split())) for one in sample)
            self._count = max(1, round(run.model.batch_size / size))

    def epoch(self, number: int) -> range:
        batches = _EPOCH * getattr(self._run.model, "accumulate", 1)
        return range(number * batches, (number + 1) * batches)

    def batch(self, number: int) -> Pairs:
        if number not in self._ready:
            self._ready = {one: self._draw(one) for one in range(number, number + _AHEAD)}
        return self._ready.pop(number)

    def _draw(self, number: int) -> Pairs:
        run = self._run
        examples = self._drawer.many(
            np.random.default_rng([run.seed, number, *b"fresh"]), self._lengths, self._count
        )
        sources = [encode_source(self._source, one.source.split(), run.model) for one in examples]
        targets = [self._target.encode(one.target.split()) for one in examples]
        lengths = np.fromiter(map(len, targets), int)
        shortest = min(self._shortest, int(lengths.min()))
        kept = conditioned(
            run.condition, pad(targets), lengths, shortest, [run.seed, number], len(self._target)
        )
        ended = np.full((len(targets), kept.tokens.shape[1] + 1), PAD)
        np.copyto(ended[:, :-1], kept.tokens, where=np.arange(kept.tokens.shape[1]) < kept.lengths[:, None])
        ended[kept.eos, kept.lengths[kept.eos]] = EOS
        return Pairs(pad(sources), ended[:, : np.where(kept.eos, kept.lengths + 1, kept.lengths).max()])
