"""Trains small models in cohorts, since one alone leaves a GPU nearly idle."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch

from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays, read_json
from eoslab.core.progress import Progress
from eoslab.core.specs.base import digest
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.vocabulary import PAD, pad
from eoslab.engines.cohort_learner import CohortLearner
from eoslab.engines.learner import Pairs
from eoslab.models.family import Family
from eoslab.train.checkpoint import Checkpoint
from eoslab.train.loop import DIVERGED, LoopState, validates_by_epoch, validation_interval
from eoslab.train.record import (
    CHECKPOINT,
    SPEC,
    WEIGHTS,
    CurvePoint,
    Recorder,
    TrainingLog,
    first_name,
    is_finished,
)
from eoslab.train.samplers import epoch_batches
from eoslab.train.seq2seq import TrainingData

_STRETCH = 100  # steps whose batches go to the GPU at once
_VALIDATED_AT_ONCE = 8  # runs
_MAX_VOCAB_SIZE = 2000  # embeddings are looked up by a product with every word


class Member:
    """One run, with the batches and learning rates that it would have alone.

    Its validation rows follow its training rows.
    """

    def __init__(self, folder: Path, split: Path) -> None:
        self.folder = folder
        self.spec = Seq2SeqRun.model_validate(read_json(folder / SPEC))
        assert isinstance(self.spec.model, Family)
        self.model = model = self.spec.model
        self.recorder = Recorder(folder / WEIGHTS, self.spec)
        data = TrainingData(self.spec, split)
        self.vocab_sizes = data.vocabularies.sizes
        self.notes = data.notes
        self.sizes = data.training.sizes
        self.valid_sizes = data.valid.sizes
        self.sources = pad(data.training.sources + data.valid.sources).astype(np.int16)
        self.targets = pad(data.training.targets + data.valid.targets).astype(np.int16)
        self.state = LoopState(model.rate)
        self.batches = getattr(model, "accumulate", 1)  # in a step
        self.width = 0  # the tokens in a batch, where it is measured in those
        self.sequences = model.batch_size  # in a batch, at most
        if model.batch_unit == "tokens":
            every = np.concatenate([self.sizes, self.valid_sizes])
            self.width = int(max(model.batch_size, every.max()))
            self.sequences = self.width // int(every.min())
        epoch = math.ceil(len(self.sizes) / model.batch_size)  # `plateau` joins only with batches of examples
        self._interval = epoch if validates_by_epoch(model) else validation_interval(model)
        self._steps = self._rows()

    def _rows(self) -> Iterator[np.ndarray]:
        """The rows of each step: (batches, sequences)."""
        for epoch in count():
            batches = epoch_batches(self.sizes, self.model, self.spec.seed, epoch)
            rows = _filled(batches, -1, math.ceil(len(batches) / self.batches) * self.batches, self.sequences)
            *others, last = rows.reshape(-1, self.batches, self.sequences)
            yield from others
            self.state.epoch += 1
            yield last

    def validation(self) -> np.ndarray:
        batches = epoch_batches(self.valid_sizes, self.model, self.spec.seed, 0)
        return _filled([rows + len(self.sizes) for rows in batches], -1, len(batches), self.sequences)

    @property
    def diverged(self) -> bool:
        return not all(point["valid_loss"] < DIVERGED for point in self.state.curve)

    @property
    def goes_on(self) -> bool:
        return not (self.diverged or self.state.is_finished(self.model))

    @property
    def next_validation(self) -> int:
        step = (self.state.step // self._interval + 1) * self._interval
        return min(step, self.model.steps or step)

    def advance(self, until: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the rate of each step up to `until`. A run that has ended gets empty batches."""
        state = self.state
        if not self.goes_on:
            return np.full((1, self.batches, 1), -1), np.zeros(1)
        rates = []
        while state.step < until:
            state.follow_schedule(self.model, self.model.hidden)
            state.step += 1
            rates.append(state.rate)
        return np.array(list(islice(self._steps, len(rates)))), np.array(rates)

    def note(self, point: CurvePoint) -> bool:
        """Add a validation to the curve, and say whether `plateau` keeps the weights that it measured."""
        self.state.curve.append(point)
        follows = self.model.schedule == "plateau" and not self.diverged
        return follows and self.state.follow_plateau(point["valid_loss"])

    def replay(self, curve: list[CurvePoint], step: int) -> None:
        """Go to where the run was when a checkpoint was saved."""
        for point in curve:
            self.advance(point["step"])
            self.note(point)
        self.advance(step)


def _filled(arrays: list[np.ndarray], filler: float, *shape: int) -> np.ndarray:
    """`arrays` stacked in the corner of an array of `shape`."""
    whole = np.full(shape, filler, arrays[0].dtype)
    for place, array in zip(whole, arrays, strict=False):
        place[tuple(map(slice, array.shape))] = array
    return whole


def _stacked(arrays: list[np.ndarray], filler: int, spare_rows: int = 0) -> np.ndarray:
    rows, columns = np.max([array.shape for array in arrays], axis=0)
    return _filled(arrays, filler, len(arrays), rows + spare_rows, columns)


class Cohort:
    """Runs of one model that take their steps together, until the last has ended."""

    def __init__(self, members: list[Member], device: str) -> None:
        self.members = members
        self.device = device
        first = members[0]
        runs = [member.spec for member in members]
        examples = Pairs(
            _stacked([member.sources for member in members], PAD, 1),
            _stacked([member.targets for member in members], PAD, 1),
        )
        network = first.model.cohort_network(runs, first.vocab_sizes, first.width, device)
        self._shape = first.batches, max(member.sequences for member in members)
        self.learner = CohortLearner(runs, network, examples, device)
        self.learner.prepare(*self._shape)
        self._validation = _stacked([member.validation() for member in members], -1)
        self._best: Arrays = {}  # under `plateau`, as "run/name"

    def _advance(self, done: int) -> int:
        """Take a stretch of steps, validate the runs that are then due, and return the step reached."""
        due = {run: member.next_validation for run, member in enumerate(self.members) if member.goes_on}
        until = min(done + _STRETCH, *due.values())
        rows, rates = map(list, zip(*(member.advance(until) for member in self.members), strict=True))
        shape = len(self.members), until - done
        self.learner.steps(
            _filled(rows, -1, *shape, *self._shape).swapaxes(0, 1), done, _filled(rates, 0, *shape).T
        )
        runs = [run for run, step in due.items() if step == until]
        for first in range(0, len(runs), _VALIDATED_AT_ONCE):
            self._validate(runs[first : first + _VALIDATED_AT_ONCE], until)
        return until

    def _validate(self, runs: list[int], step: int) -> None:
        losses = self.learner.loss(runs, self._validation[runs])
        for run, valid_loss in zip(runs, losses, strict=True):
            member = self.members[run]
            train_loss = self.learner.take_loss(run)
            if member.note(
                CurvePoint(step=step, rate=member.state.rate, train_loss=train_loss, valid_loss=valid_loss)
            ):
                self._best |= {f"{run}/{name}": array for name, array in self.learner.weights(run).items()}
        print(f"step {step}, valid_loss {min(losses):.6g} to {max(losses):.6g}", flush=True)

    def train(self) -> list[Member]:
        """Finish every run, and return those that diverged instead."""
        members = self.members
        progress = Progress()
        first = min(member.folder.name for member in members)
        folder = members[0].folder.with_name("cohorts") / digest(
            sorted(first_name(member.folder) for member in members)
        )
        with Checkpoint(folder, self.learner) as checkpoint:
            place, self._best = checkpoint.resume()
            step = place["step"] if place else 0
            for member, curve in zip(members, place["curves"] if place else (), strict=False):
                member.replay(curve, step)
            while going := sum(member.goes_on for member in members):
                step = self._advance(step)
                if progress.due():
                    progress.show(f"{len(members)} runs from {first} on: {going} train, at step {step}")
                if checkpoint.due():
                    checkpoint.save(
                        {"step": step, "curves": [member.state.curve for member in members]}, self._best
                    )
            history = checkpoint.history()
        history["core_seconds"] = round(history["core_seconds"] / len(members), 2)
        for run, member in enumerate(members):
            if not member.diverged:
                state = member.state
                log = TrainingLog(
                    steps=state.step, epochs=state.epoch, curve=state.curve, cohort=len(members), **history
                )
                kept = {
                    name: self._best.get(f"{run}/{name}", last)
                    for name, last in self.learner.weights(run).items()
                }
                member.recorder.finish(kept, member.notes, log, self.device, "torch")
        (folder / CHECKPOINT).unlink(missing_ok=True)
        return [member for member in members if member.diverged]


def train(specs: list[Path], splits: list[Path], device: str = "cuda") -> None:
    """Train the runs of `specs` that have not been started. Each has its split in `splits`."""
    torch.backends.cuda.matmul.allow_tf32 = True  # as torch has it for a GPU's LSTMs
    alike = defaultdict(list)
    diverged = []
    for folder, split in zip((spec.parent for spec in specs), splits, strict=True):
        if not is_finished(folder) and not (folder / CHECKPOINT).exists():
            member = Member(folder, split)
            if max(member.vocab_sizes) <= _MAX_VOCAB_SIZE:
                alike[member.spec.model.text(), member.vocab_sizes, member.width].append(member)
    for members in alike.values():
        size = math.ceil(len(members) / math.ceil(len(members) / members[0].model.largest_cohort))
        for first in range(0, len(members), size):
            diverged += Cohort(members[first : first + size], device).train()
    if diverged:
        names = ", ".join(member.folder.name for member in diverged)
        raise EoslabError(
            f"Training diverged for {names}. The other runs are finished. "
            "Lower the model's `rate`, or clip its gradients more tightly with `clip`."
        )
    Progress().show(f"trained {sum(map(len, alike.values()))} runs")
