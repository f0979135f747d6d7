"""Trains a sequence-to-sequence model, in any engine."""

from pathlib import Path

import numpy as np

from eoslab import registry
from eoslab.data import hub
from eoslab.data.examples import Example, stream
from eoslab.data.vocabulary import EOS, Vocabulary, encode_source, pad
from eoslab.models.learner import Pairs
from eoslab.progress import warn
from eoslab.specs import Seq2SeqRun
from eoslab.train import loop
from eoslab.train.conditions import conditioned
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
            row[:length].tolist() + [EOS] * eos
            for row, length, eos in zip(kept.tokens, kept.lengths, kept.eos.tolist(), strict=True)
        ]
        self.sizes = np.maximum(lengths + 1, [len(ids) + run.model.source_markers for ids in self.sources])

    def batch(self, rows: np.ndarray) -> Pairs:
        return Pairs(pad([self.sources[row] for row in rows]), pad([self.targets[row] for row in rows]))


class Lesson:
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
        self.words, self.longest = (len(source), len(target)), max(e.length for e in examples)
        self.notes = {
            "source": source.words,
            "target": target.words,
            "longest": self.longest,
            "length_ratio": sum(e.length for e in examples) / sum(len(e.source.split()) for e in examples),
            "eos": registry.conditions[spec.condition].eos,
        }


def train(weights: Path, spec: Seq2SeqRun, split: Path, device: str = "cpu", max_length: int = 0) -> None:
    """`max_length` is that of decoding, so that the user hears of one that is too low before the wait."""
    recorder, lesson = Recorder(weights, spec), Lesson(spec, split)
    if 0 < max_length < lesson.longest:
        warn(
            f"max_length is {max_length}, but training targets have up to {lesson.longest} tokens. Raise it."
        )
    training, valid = lesson.training, lesson.valid
    groups = np.array_split(np.argsort(valid.sizes, kind="stable"), -(-len(valid.sizes) // _VALIDATION_BATCH))
    data = loop.Data(training.sizes, training.batch, [valid.batch(rows) for rows in groups])
    learner = spec.model.learner(spec, lesson.words, lesson.longest, device)
    best, log = loop.train(spec, learner, data, weights.parent)
    recorder.finish(best, lesson.notes, log, device)
