"""Trains a sequence-to-sequence model, in any engine."""

import math
from pathlib import Path

import numpy as np

from eoslab.core import registry
from eoslab.core.files import read_json
from eoslab.core.progress import warn
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.specs.training import Training
from eoslab.core.vocabulary import EOS, Vocabularies, Vocabulary, encode_source, pad
from eoslab.data.examples import Example, stream
from eoslab.data.words import vocabularies_of
from eoslab.engines.choice import engine_for
from eoslab.engines.learner import Pairs
from eoslab.models.build import learner_for
from eoslab.models.family import Family
from eoslab.train import loop
from eoslab.train.checkpoint import begun_on
from eoslab.train.conditioning import conditioned
from eoslab.train.record import Recorder

_VALIDATION_BATCH = 64  # examples at most
_VALIDATION_TOKENS = 4096  # at most, unless a training batch has more


class Encoded:
    """Examples as ids, with the run's condition applied to their targets."""

    def __init__(self, examples: list[Example], run: Seq2SeqRun, source: Vocabulary, target: Vocabulary):
        lengths = np.array([example.length for example in examples])
        tokens = pad([target.encode(example.target.split()) for example in examples])
        kept = conditioned(run.condition, tokens, lengths, int(lengths.min()), run.seed, len(target))
        self.sources = [encode_source(source, example.source.split(), run.model) for example in examples]
        self.targets = [
            [*row[:length].tolist(), EOS] if eos else row[:length].tolist()
            for row, length, eos in zip(kept.tokens, kept.lengths, kept.eos.tolist(), strict=True)
        ]
        self.sizes = np.maximum(lengths + 1, [len(ids) + run.model.source_markers for ids in self.sources])

    def batch(self, rows: np.ndarray) -> Pairs:
        return Pairs(pad([self.sources[row] for row in rows]), pad([self.targets[row] for row in rows]))

    def validation_batches(self, chosen: np.ndarray, training: Training) -> list[Pairs]:
        """The `chosen` examples, in batches of like length."""
        order = np.argsort(self.sizes, kind="stable")
        order = order[chosen[order]]
        budget = max(_VALIDATION_TOKENS, training.batch_size if training.batch_unit == "tokens" else 0)
        batches = []
        for rows in np.array_split(order, math.ceil(len(order) / _VALIDATION_BATCH)) if len(order) else ():
            most = max(1, budget // self.sizes[rows].max())
            batches += [self.batch(part) for part in np.array_split(rows, math.ceil(len(rows) / most))]
        return batches

    def extremes(self) -> Pairs:
        """The examples with the shortest and the longest source, and the one with the longest target."""
        sources = list(map(len, self.sources))
        targets = list(map(len, self.targets))
        return self.batch(np.array([np.argmin(sources), np.argmax(sources), np.argmax(targets)]))


class TrainingData:
    """What a run learns from, and the `notes` that are stored with its weights."""

    def __init__(self, spec: Seq2SeqRun, split: Path) -> None:
        examples = list(stream(split, "train"))
        source, target = vocabularies_of(spec.data.corpus, lambda: examples, spec.model.vocabulary)
        self.training = Encoded(examples, spec, source, target)
        valid = list(stream(split, "valid"))
        self.valid = Encoded(valid, spec, source, target)
        cutoff = read_json(split)["cutoff"]
        self.valid_is_long = np.array([example.length_of(spec.data.length_of) > cutoff for example in valid])
        self.vocabularies = Vocabularies(source, target)
        self.longest = max(e.length for e in examples)
        self.notes = {
            "source": source.words,
            "target": target.words,
            "longest": self.longest,
            "length_ratio": sum(e.length for e in examples) / sum(len(e.source.split()) for e in examples),
            "eos": registry.conditions[spec.condition].eos,
        }


def train(weights: Path, spec: Seq2SeqRun, split: Path, device: str = "cpu", max_length: int = 0) -> None:
    """`max_length` is that of decoding, so that the user hears of one that is too low before the wait."""
    recorder = Recorder(weights, spec)
    data = TrainingData(spec, split)
    if 0 < max_length < data.longest:
        warn(f"max_length is {max_length}, but training targets have up to {data.longest} tokens. Raise it.")
    training = data.training
    short, long = (
        data.valid.validation_batches(own, spec.model) for own in (~data.valid_is_long, data.valid_is_long)
    )
    batches = loop.Data(training.sizes, training.batch, short, long)
    if isinstance(spec.model, Family):
        spec.model.check(data.vocabularies, training.extremes())
    engine = engine_for(spec, device, begun_on(weights.parent))
    learner = learner_for(spec, data.vocabularies, data.longest, engine, device)
    best, log = loop.train(spec, learner, batches, weights.parent)
    recorder.finish(best, data.notes, log, device, engine)
