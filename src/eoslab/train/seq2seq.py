"""Trains a sequence-to-sequence model, in any engine."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays, checksum_of, read_json
from eoslab.core.progress import warn
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.data.drawn import ExampleGenerator
from eoslab.data.examples import stream
from eoslab.data.mixture import Mixture
from eoslab.data.vocabularies import vocabularies_of
from eoslab.engines.choice import engine_for, has_users_network
from eoslab.engines.learner import Pairs
from eoslab.models.build import check_model, learner_for
from eoslab.train import loop
from eoslab.train.checkpoint import begun_on
from eoslab.train.checks import check_at_test_lengths
from eoslab.train.encoded import Encoded
from eoslab.train.fine_tuning import Original
from eoslab.train.fresh import FreshSampler
from eoslab.train.record import Recorder, TrainingLog
from eoslab.train.samplers import FixedSampler, Sampler
from eoslab.train.self_training import Rounds


class TrainingData:
    """What a run learns from, and the `notes` that are stored with its weights."""

    def __init__(self, spec: Seq2SeqRun, split: Path, original: Original | None = None) -> None:
        self._spec = spec
        self._examples = examples = list(stream(split, "train"))
        mixture = Mixture(spec, examples) if spec.model.option("mix") else None
        self.vocabularies = vocabularies_of(spec.data, split, spec.model.vocabulary, mixture)
        if original:
            self.vocabularies = original.vocabularies(self.vocabularies, spec.model.vocabulary)
        source, target = self.vocabularies
        self.training = Encoded(examples, spec, source, target)
        valid = list(stream(split, "valid"))
        self.valid = Encoded(valid, spec, source, target)
        cutoff = read_json(split)["cutoff"]
        self.valid_is_long = np.array([example.length_of(spec.data.length_of) > cutoff for example in valid])
        self.mixed = mixture.further_sample() if mixture else []
        every = examples + self.mixed
        markers = spec.model.marks_source_start + spec.model.marks_source_end
        self.longest = max(e.length for e in every)
        longest_example = max(len(e.source.split()) + markers + 1 + e.length for e in every)
        if "pack" in spec.model.options_used():
            if spec.model.option("pack") <= longest_example:
                raise EoslabError(
                    f"`pack` should be at least {longest_example + 1}, which the longest example takes."
                )
            longest_example = spec.model.option("pack")  # which is what position schemes scale with
        self.notes: dict[str, Any] = {
            "source": source.words,
            "target": target.words,
            "longest": self.longest,
            "longest_example": longest_example,
            "length_ratio": sum(e.length for e in examples) / sum(len(e.source.split()) for e in examples),
            "eos": registry.conditions[spec.condition].eos,
        }
        if original:
            self.notes = original.notes(self.notes)

    def sampler(self) -> Sampler[Pairs]:
        spec = self._spec
        if spec.data.train_lengths:
            return FreshSampler(spec, self.vocabularies, self._examples)
        lengths = np.array([example.length_of(spec.data.length_of) for example in self._examples])
        return FixedSampler(self.training.sizes, self.training.batch, spec.model, spec.seed, lengths)

    def validation(self) -> loop.Validation[Pairs]:
        masks = ~self.valid_is_long, self.valid_is_long
        return loop.Validation(*(self.valid.validation_batches(mask, self._spec.model) for mask in masks))


def train(
    weights: Path,
    spec: Seq2SeqRun,
    split: Path,
    device: str = "cpu",
    max_length: int = 0,
    longest_test: int = 0,
    validator: Callable[[dict[str, Any]], loop.Validator] | None = None,
    labeller: Callable[[dict[str, Any], Arrays, Sequence[str], Sequence[int]], list[str]] | None = None,
    original: Path | None = None,
) -> None:
    """Train the run that `spec` describes on `split`, and write its `weights` and its record.

    The model is first checked against decoding's `max_length` and the `longest_test` that the task draws, so
    that the user hears of a fault before the wait. `validator` and `labeller` are given the notes that go
    with the weights. `original` has the weights of `init_from`.
    """
    recorder = Recorder(weights, spec)
    start = Original(original) if original else None
    data = TrainingData(spec, split, start)
    spec = spec.model_copy(update={"model": spec.model.for_examples(data.notes["longest_example"])})
    if 0 < max_length < data.longest:
        warn(f"max_length is {max_length}, but training targets have up to {data.longest} tokens. Raise it.")
    check_model(spec.model, data.vocabularies, data.training.extremes())
    if any(part.origin for part in spec.model.parts_used()):  # now, before the wait, and again in decoding
        tests = list(stream(split, "ood"))
        if longest_test:
            tests += ExampleGenerator(spec.data.corpus).sample("check", (longest_test, longest_test), 2)
        check_at_test_lengths(spec.model, data.vocabularies, tests)
    engine = engine_for(spec, device, begun_on(weights.parent))
    if spec.model.steps == 0:  # a pretrained model as it is, whose weights need no copy
        untrained = TrainingLog(steps=0, epochs=0, curve=[], resumed_at=[], core_seconds=0)
        return recorder.finish({}, data.notes, untrained, device, engine)
    learner = learner_for(spec, data.vocabularies, data.longest, engine, device)
    watch = validator(data.notes) if validator else None
    if start:
        is_shipped = not has_users_network(spec.model)
        learner.set_weights(start.weights(learner.weights(), data.vocabularies.sizes, is_shipped))
    sampler = data.sampler()
    rounds = None
    if spec.model.option("self_training"):
        assert labeller
        assert isinstance(sampler, FreshSampler)
        rounds = Rounds(spec, sampler, partial(labeller, data.notes))
    if longer := data.mixed + ([rounds.longest_example()] if rounds else []):  # too few positions show now
        learner.loss(Encoded(longer, spec, *data.vocabularies).extremes())
    checksum = checksum_of(original) if original else ""
    best, log = loop.train(spec, learner, sampler, data.validation(), weights.parent, watch, rounds, checksum)
    recorder.finish(best, data.notes, log, device, engine)
