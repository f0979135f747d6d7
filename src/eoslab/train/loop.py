"""The training loop of every model."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from eoslab.errors import EoslabError
from eoslab.files import Arrays
from eoslab.models.learner import Learner
from eoslab.progress import Progress
from eoslab.specs import DyckRun, Seq2SeqRun, Training
from eoslab.train.batches import epoch_batches
from eoslab.train.checkpoint import Checkpoint
from eoslab.train.record import CurvePoint, TrainingLog
from eoslab.train.schedules import rate_at

Batch = TypeVar("Batch")
_MARGIN = 1e-4
_CURVE_POINTS = 20  # validations in a run of a fixed number of steps


@dataclass
class Data(Generic[Batch]):
    sizes: np.ndarray  # of the training examples, in tokens
    batch: Callable[[np.ndarray], Batch]
    validation: list[Batch]


@dataclass
class Place:
    """How far training has come: with the learner's state, all that resuming needs."""

    rate: float
    step: int = 0
    epoch: int = 0
    batch: int = 0
    loss: float = 0.0
    tokens: int = 0
    lowest_loss: float = math.inf
    best_perplexity: float = math.inf
    stale_epochs: int = 0
    curve: list[CurvePoint] = field(default_factory=list)


def train(
    run: DyckRun | Seq2SeqRun, learner: Learner[Batch], data: Data[Batch], folder: Path
) -> tuple[Arrays, TrainingLog]:
    """Train, from the checkpoint in `folder` if it has one. Returns the weights to keep, and a log."""
    spec, progress = run.model, Progress()
    plateau, accumulate = spec.schedule == "plateau", getattr(spec, "accumulate", 1)
    with Checkpoint(folder, learner) as checkpoint:
        saved, best = checkpoint.resume()
        place = Place(**saved) if saved else Place(spec.rate)
        batches = epoch_batches(data.sizes, spec, run.seed, place.epoch)
        while not _finished(run, place):
            if not plateau:
                place.rate = rate_at(spec, place.step + 1, spec.hidden)
            chosen = [data.batch(rows) for rows in batches[place.batch : place.batch + accumulate]]
            loss, tokens = learner.step(chosen, place.step, place.rate)
            _check(loss, place)
            place.step, place.batch = place.step + 1, place.batch + accumulate
            place.loss, place.tokens = place.loss + loss, place.tokens + tokens
            epoch_over = place.batch >= len(batches)
            if epoch_over:
                place.epoch, place.batch = place.epoch + 1, 0
                batches = epoch_batches(data.sizes, spec, run.seed, place.epoch)
            if progress.due():
                of = f" of {spec.steps}" if spec.steps else ""
                progress.show(f"epoch {place.epoch + 1}, step {place.step}{of}, loss {_mean(place):.4f}")
            due = epoch_over if plateau else place.step % validation_interval(spec) == 0
            if due or place.step == spec.steps:
                valid_loss = _validate(learner, data.validation, place)
                if plateau and _follow_plateau(place, valid_loss):
                    best = learner.weights()
            if checkpoint.due():
                checkpoint.save(asdict(place), best)
        log: TrainingLog = {
            "steps": place.step,
            "epochs": place.epoch,
            "curve": place.curve,
            **checkpoint.history(),
        }
    return best or learner.weights(), log


def validation_interval(training: Training) -> int:
    return math.ceil((training.steps or 1) / _CURVE_POINTS)


def _finished(run: DyckRun | Seq2SeqRun, place: Place) -> bool:
    spec = run.model
    if place.step == spec.steps:
        return True
    # The margin keeps 0.01 × 0.1³ from counting as under 1e-5; a run always starts, whatever its rate.
    too_slow = place.rate < spec.rate and place.rate < spec.min_rate * 0.999
    return spec.schedule == "plateau" and (place.stale_epochs >= spec.patience or too_slow)


def _validate(learner: Learner[Batch], batches: Iterable[Batch], place: Place) -> float:
    losses, tokens = zip(*map(learner.loss, batches), strict=True)
    loss = sum(losses) / max(sum(tokens), 1)
    _check(loss if loss < 500 else math.inf, place)
    point = CurvePoint(step=place.step, rate=place.rate, train_loss=_mean(place), valid_loss=loss)
    print(", ".join(f"{name} {value:.6g}" for name, value in point.items()), flush=True)
    place.curve.append(point)
    place.loss, place.tokens = 0.0, 0
    return loss


def _follow_plateau(place: Place, loss: float) -> bool:
    """Cut the rate as `ReduceLROnPlateau(patience=0)` does, and say whether this epoch is the best yet."""
    if loss < place.lowest_loss * (1 - _MARGIN):
        place.lowest_loss = loss
    else:
        place.rate *= 0.1
    if math.exp(loss) < place.best_perplexity - _MARGIN:
        place.best_perplexity, place.stale_epochs = math.exp(loss), 0
        return True
    place.stale_epochs += 1
    return False


def _mean(place: Place) -> float:
    return place.loss / max(place.tokens, 1)


def _check(loss: float, place: Place) -> None:
    if not math.isfinite(loss):
        raise EoslabError(
            f"Training diverged at step {place.step + 1} (rate {place.rate:g}), so no result was written. "
            "Lower the model's `rate`, or set `clip`."
        )
