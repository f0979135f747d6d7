"""Trains a sequence-to-sequence model, in any engine."""

from pathlib import Path

import numpy as np

from eoslab.core import registry
from eoslab.core.progress import warn
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import EOS, Vocabularies, Vocabulary, encode_source, pad
from eoslab.data.examples import Example, stream
from eoslab.engines.choice import engine_for
from eoslab.engines.learner import Pairs
from eoslab.models.build import learner_for
from eoslab.models.family import Family
from eoslab.models.pretrained import hub
from eoslab.train import loop
from eoslab.train.checkpoint import begun_on
from eoslab.train.conditioning import conditioned
from eoslab.train.record import Recorder

_VALIDATION_BATCH = 64


class Encoded:
    """Examples as ids, with the run's condition applied to their targets."""

    def __init__(self, examples: list[Example], run: Seq2SeqRun, source: Vocabulary, target: Vocabulary):
        lengths = np.array([example.length for example in examples])
        tokens = pad([target.encode(example.target.split()) for example in examples])
        kept = conditioned(run.condition, tokens, lengths, int(lengths.min()), run.seed)
        self.sources = [encode_source(source, example.source.split(), run.model) for example in examples]
        self.targets = [
            [*row[:length].tolist(), EOS] if eos else row[:length].tolist()
            for row, length, eos in zip(kept.tokens, kept.lengths, kept.eos.tolist(), strict=True)
        ]
        self.sizes = np.maximum(lengths + 1, [len(ids) + run.model.source_markers for ids in self.sources])

    def batch(self, rows: np.ndarray) -> Pairs:
        return Pairs(pad([self.sources[row] for row in rows]), pad([self.targets[row] for row in rows]))

    def extremes(self) -> Pairs:
        """The examples with the shortest and the longest source, and the one with the longest target."""
        sources = list(map(len, self.sources))
        targets = list(map(len, self.targets))
        return self.batch(np.array([np.argmin(sources), np.argmax(sources), np.argmax(targets)]))


class TrainingData:
    """What a run learns from, and the `notes` that are stored with its weights."""

    def __init__(self, spec: Seq2SeqRun, split: Path) -> None:
        examples = list(stream(split, "train"))
        if own := spec.data.corpus.target_tokenizer.hub:
            source = target = Vocabulary(list(hub.words(own)))
        else:
            source = Vocabulary.count((e.source.split() for e in examples), spec.model.vocabulary)
            target = Vocabulary.count((e.target.split() for e in examples), spec.model.vocabulary)
        self.training = Encoded(examples, spec, source, target)
        self.valid = Encoded(list(stream(split, "valid")), spec, source, target)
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
    valid = data.valid
    groups = np.array_split(np.argsort(valid.sizes, kind="stable"), -(-len(valid.sizes) // _VALIDATION_BATCH))
    batches = loop.Data(training.sizes, training.batch, [valid.batch(rows) for rows in groups])
    if isinstance(spec.model, Family):
        spec.model.check(data.vocabularies, training.extremes())
    engine = engine_for(spec, device, begun_on(weights.parent))
    learner = learner_for(spec, data.vocabularies, data.longest, engine, device)
    best, log = loop.train(spec, learner, batches, weights.parent)
    recorder.finish(best, data.notes, log, device, engine)
