"""The training loop of every model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays
from eoslab.core.progress import Progress
from eoslab.core.specs.dyck import DyckRun
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.core.specs.training import VALIDATIONS, Training
from eoslab.engines.learner import Learner
from eoslab.train.checkpoint import Checkpoint
from eoslab.train.continuation import FinalStates
from eoslab.train.record import CurvePoint, TrainingLog
from eoslab.train.samplers import Sampler
from eoslab.train.schedules import ignores_length, learning_rate_at

Batch = TypeVar("Batch")
Validator = Callable[[CurvePoint, Callable[[], Arrays]], None]  # may add scores of the weights to the point
_MARGIN = 1e-4
DIVERGED = 500  # a validation loss


@dataclass
class Validation(Generic[Batch]):
    """The batches on which the loss is measured."""

    short: Sequence[Batch]
    long: Sequence[Batch] = ()  # past the training lengths


@dataclass
class LoopState:
    """How far training has come: with the learner's state, all that resuming needs."""

    rate: float
    step: int = 0
    epoch: int = 0
    batch: int = 0
    loss: float = 0.0
    tokens: float = 0
    lowest_loss: float = math.inf
    best_perplexity: float = math.inf
    stale_epochs: int = 0
    curve: list[CurvePoint] = field(default_factory=list)
    labelled: list[list[list[str]]] = field(default_factory=list)  # the pairs of each round of self-training

    def is_finished(self, spec: Training) -> bool:
        if self.step == spec.steps:
            return True
        # The margin keeps 0.01 × 0.1³ from counting as under 1e-5; a run always starts, whatever its rate.
        too_slow = self.rate < spec.rate and self.rate < spec.min_rate * 0.999
        return spec.schedule == "plateau" and (self.stale_epochs >= spec.patience or too_slow)

    def follow_schedule(self, spec: Training, width: int) -> None:
        """Set the rate of the next step. Under `plateau`, only a validation changes it."""
        if spec.schedule != "plateau":
            self.rate = learning_rate_at(spec, self.step + 1, width)

    def follow_plateau(self, loss: float) -> bool:
        """Cut the rate as `ReduceLROnPlateau(patience=0)` does, and say if this epoch is the best yet."""
        if loss < self.lowest_loss * (1 - _MARGIN):
            self.lowest_loss = loss
        else:
            self.rate *= 0.1
        if math.exp(loss) < self.best_perplexity - _MARGIN:
            self.best_perplexity = math.exp(loss)
            self.stale_epochs = 0
            return True
        self.stale_epochs += 1
        return False


def train(
    run: DyckRun | Seq2SeqRun,
    learner: Learner[Batch],
    sampler: Sampler[Batch],
    validation: Validation[Batch],
    folder: Path,
    watch: Validator | None = None,
    before_step: Callable[[LoopState, Callable[[], Arrays]], None] | None = None,
    started_from: str = "",
) -> tuple[Arrays, TrainingLog]:
    """Train, from the checkpoint in `folder` if it has one. Returns the weights to keep, and a log.

    `started_from` is the checksum of any trained weights that the learner has been given.
    """
    spec = run.model
    progress = Progress()
    plateau = spec.schedule == "plateau"
    by_epoch = validates_by_epoch(spec)
    settled = _settled(spec)
    accumulate = getattr(spec, "accumulate", 1)
    finals = FinalStates(run, folder, type(learner).__name__, started_from) if ignores_length(spec) else None
    with Checkpoint(folder, learner, started_from) as checkpoint:
        saved, best = checkpoint.resume(finals.longest_shorter() if finals else None)
        state = LoopState(**saved) if saved else LoopState(spec.rate)
        batches = sampler.epoch(state.epoch)
        while not state.is_finished(spec):
            state.follow_schedule(spec, spec.hidden)
            if before_step:
                before_step(state, learner.weights)
            learner.eos_weight = spec.eos_weight_at(state.step)
            chosen = [
                sampler.batch(key, state.step) for key in batches[state.batch : state.batch + accumulate]
            ]
            loss, tokens = learner.step(chosen, state.step, state.rate)
            _check(loss, state)
            state.step += 1
            state.batch += accumulate
            state.loss += loss
            state.tokens += tokens
            epoch_over = state.batch >= len(batches)
            if epoch_over:
                state.epoch += 1
                state.batch = 0
                batches = sampler.epoch(state.epoch)
            if progress.due():
                of = f" of {spec.steps}" if spec.steps else ""
                progress.show(f"epoch {state.epoch + 1}, step {state.step}{of}, loss {_mean(state):.4f}")
            due = epoch_over if by_epoch else state.step % validation_interval(spec) == 0
            if due or state.step == spec.steps:
                valid_loss = _validate(learner, validation, state)
                if watch:
                    watch(state.curve[-1], learner.weights)
                if plateau and state.step > settled and state.follow_plateau(valid_loss):
                    best = learner.weights()
            if checkpoint.due():
                checkpoint.save(asdict(state), best)
        if finals:
            checkpoint.write(finals.own(), asdict(state), best)
        log: TrainingLog = {
            "steps": state.step,
            "epochs": state.epoch,
            "curve": state.curve,
            **checkpoint.history(),
        }
    if started_from:
        log["started_from"] = started_from
    if state.labelled:
        log["self_labelled"] = list(map(len, state.labelled))
    return best or learner.weights(), log


def validates_by_epoch(training: Training) -> bool:
    return training.schedule == "plateau" and not training.option("validate_every")


def validation_interval(training: Training) -> int:
    return training.option("validate_every") or math.ceil((training.steps or 1) / VALIDATIONS)


def _settled(training: Training) -> int:
    """The step from which the loss and the lengths stay the same. `plateau` compares no epochs before it."""
    curriculum = training.option("curriculum")
    return max(training.first_eos_step, curriculum.steps if curriculum else 0)


def _validate(learner: Learner[Batch], validation: Validation[Batch], state: LoopState) -> float:
    """Measure the validation loss, and add a point to the run's curve."""
    losses, tokens = zip(*map(learner.loss, [*validation.short, *validation.long]), strict=True)
    loss = sum(losses) / max(sum(tokens), 1)
    _check(loss if loss < DIVERGED else math.inf, state)
    point = CurvePoint(step=state.step, rate=state.rate, train_loss=_mean(state), valid_loss=loss)
    if validation.long and (short := len(validation.short)):
        point["short_valid_loss"] = sum(losses[:short]) / max(sum(tokens[:short]), 1)
    print(", ".join(f"{name} {value:.6g}" for name, value in point.items()), flush=True)
    state.curve.append(point)
    state.loss = 0.0
    state.tokens = 0
    return loss


def _mean(state: LoopState) -> float:
    return state.loss / max(state.tokens, 1)


def _check(loss: float, state: LoopState) -> None:
    if not math.isfinite(loss):
        raise EoslabError(
            f"Training diverged at step {state.step + 1} (rate {state.rate:g}), so no result was written. "
            "Lower the model's `rate`, or clip its gradients more tightly with `clip`."
        )
