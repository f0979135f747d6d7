"""Decodes a run while it trains: for its validation scores and curves, and for self-training."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from eoslab.core import revisions, roles
from eoslab.core.files import Arrays
from eoslab.core.specs.evaluation import LONG_VALID, WATCHED, Decoding, Watch, curve_name
from eoslab.core.specs.runs import Seq2SeqRun
from eoslab.data.named_tests import drawn, trained_on
from eoslab.data.scored_sets import validation_sets
from eoslab.evaluate.decode.stops import generate
from eoslab.evaluate.decode.trained import Trained
from eoslab.evaluate.score.measure import Measurement
from eoslab.evaluate.score.scorer import FEW_BLOCKS, Scorer
from eoslab.train.record import CurvePoint, curve_values


class Validator:
    """Called by the training loop at each validation, with the curve's new point and the weights."""

    def __init__(
        self, watch: Watch, spec: Seq2SeqRun, split: Path, device: str, events: Path, notes: dict[str, Any]
    ) -> None:
        self._watch = watch
        self._opened = lambda weights: Trained(spec, weights, notes, device)
        self._events = events
        self._writer: Any = None
        sets = validation_sets(split, spec.data.length_of)
        if watch.longer:
            sets[LONG_VALID] = drawn(watch.longer, trained_on(spec.data, split))
        self._sets = {name: examples[:WATCHED] for name, examples in sets.items()}
        self._scorer = Scorer(watch.scoring, spec.data, next(iter(self._sets.values())))

    def __call__(self, point: CurvePoint, weights: Callable[[], Arrays]) -> None:
        if self._watch.decoding:
            measured = self._measure(self._opened(weights()))
            point["scores"] = {
                name: found.value for name, found in measured.items() if found.value is not None
            }
            point["blocks"] = {name: found.by_block(FEW_BLOCKS) or [] for name, found in measured.items()}
            point["scored_as"] = revisions.of_curves(self._watch)
            print(", ".join(f"{name} {value:.4g}" for name, value in point["scores"].items()), flush=True)
        if self._watch.tensorboard:
            self._show(point)

    def _show(self, point: CurvePoint) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # After a kill, what was written past the checkpoint is purged.
        self._writer = self._writer or SummaryWriter(self._events, purge_step=point["step"])
        for name, value in curve_values(point).items():
            self._writer.add_scalar(name, value, point["step"])
        self._writer.flush()

    def _measure(self, trained: Trained) -> dict[str, Measurement]:
        """Score a copy of the weights. Each step seeds itself, so nothing here can change the training."""
        decoding = self._watch.decoding
        assert decoding
        (stop,) = decoding.stops
        metric = self._watch.scoring.metrics[0]
        scores = {}
        for name, examples in self._sets.items():
            sources = [example.source.split() for example in examples]
            outputs = generate(trained, sources, decoding, [example.length for example in examples])[0][stop]
            texts = list(map(" ".join, outputs))
            scores[curve_name(name, metric)] = self._scorer.measure(metric, stop, texts, examples)
        return scores


def own_outputs(
    spec: Seq2SeqRun,
    device: str,
    notes: dict[str, Any],
    weights: Arrays,
    texts: Sequence[str],
    expected: Sequence[int],
) -> list[str]:
    """Label sources for self-training, with room for outputs of the `expected` lengths.

    An output that the model does not end by itself is left empty.
    """
    trained = Trained(spec, weights, notes, device)
    sources = [text.split() for text in texts]
    stop = roles.own_stop()
    outputs, cut = generate(trained, sources, Decoding(stops=(stop,)), expected)
    pairs = zip(outputs[stop], cut[stop], strict=True)
    return ["" if was_cut else " ".join(output) for output, was_cut in pairs]
