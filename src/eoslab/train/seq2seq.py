"""Trains a sequence-to-sequence model, in either back end."""

from importlib import import_module
from pathlib import Path

import numpy as np

from eoslab.data.examples import Example, stream
from eoslab.data.vocabulary import EOS, Vocabulary, encode_source, pad
from eoslab.models.engines import training_module
from eoslab.models.learner import Pairs
from eoslab.specs import Seq2SeqRun
from eoslab.train import loop, record
from eoslab.train.conditions import CONDITIONS

_VALIDATION_BATCH = 64


class Encoded:
    """Examples as ids, with the run's condition applied to their targets."""

    def __init__(self, examples: list[Example], run: Seq2SeqRun, source: Vocabulary, target: Vocabulary):
        condition = CONDITIONS[run.condition]
        lengths = np.array([example.length for example in examples])
        kept = condition.lengths(lengths, lengths.min(), run.seed)
        ending = [EOS] if condition.ends_in_eos else []
        self.sources = [encode_source(source, example.source.split(), run.model) for example in examples]
        self.targets = [
            target.encode(example.target.split()[:length]) + ending
            for example, length in zip(examples, kept, strict=True)
        ]
        self.sizes = np.maximum(lengths + 1, [len(ids) for ids in self.sources])

    def batch(self, rows: np.ndarray) -> Pairs:
        return Pairs(pad([self.sources[row] for row in rows]), pad([self.targets[row] for row in rows]))


def train(output: Path, run: Seq2SeqRun, data: Path, device: str = "cpu") -> None:
    examples = list(stream(data, "train"))
    source = Vocabulary.count((example.source.split() for example in examples), run.model.vocabulary)
    target = Vocabulary.count((example.target.split() for example in examples), run.model.vocabulary)
    training = Encoded(examples, run, source, target)
    valid = Encoded(list(stream(data, "valid")), run, source, target)
    groups = np.array_split(np.argsort(valid.sizes, kind="stable"), -(-len(valid.sizes) // _VALIDATION_BATCH))
    task = loop.Task(training.sizes, training.batch, [valid.batch(rows) for rows in groups])

    longest = max(example.length for example in examples)
    learner = import_module(training_module(run.model)).Learner(
        run, (len(source), len(target)), longest, device
    )
    weights, log = loop.train(run, learner, task, output.parent)
    ratio = sum(example.length for example in examples) / sum(len(e.source.split()) for e in examples)
    notes = {"source": source.words, "target": target.words, "longest": longest, "length_ratio": ratio}
    record.finish(output, run, weights, notes, log, device)
