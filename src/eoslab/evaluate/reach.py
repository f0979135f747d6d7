"""Finds a run's reach: the greatest length up to which its main metric stays at or above a threshold."""

import math
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import islice
from pathlib import Path

from eoslab.core import registry
from eoslab.core.errors import EoslabError, OutOfPositionsError
from eoslab.core.specs.evaluation import REACH, Decoding, Reach
from eoslab.core.vocabulary import Vocabularies
from eoslab.data.drawn import MAX_TOKENS, ExampleGenerator
from eoslab.data.examples import Example
from eoslab.evaluate.decode.exposure import Exposure
from eoslab.evaluate.decode.outputs import Fitted, fit_rules
from eoslab.evaluate.decode.stops import far_past, generate
from eoslab.evaluate.decode.trained import Trained
from eoslab.evaluate.score.scorer import Scorer
from eoslab.evaluate.score.scores import Curve, Scores
from eoslab.train.checks import check_at_test_lengths

_GROWTH = 1.25
_PRECISION = 0.02  # of a length, to which the place of a break is narrowed down
_TRIES = 20  # draws for each example, since a mixture may have trained on some


class Outcome(Enum):
    HOLDS = auto()
    BREAKS = auto()
    NO_POSITIONS = auto()
    NO_EXAMPLES = auto()  # the task cannot draw that length


def growing(train_lengths: tuple[int, int], up_to: int) -> Iterator[int]:
    """The lengths to try: three of those of training, and then each a quarter more than the last."""
    shortest, length = train_lengths
    yield from sorted({shortest, (shortest + length) // 2, length})
    while length < up_to:
        yield (length := min(up_to, math.ceil(length * _GROWTH)))


def search(test: Callable[[int], Outcome], lengths: Iterator[int]) -> tuple[int, Outcome]:
    """The last length that holds before the first that does not, and the outcome at the latter."""
    held = 0
    for failed in lengths:
        if (outcome := test(failed)) is not Outcome.HOLDS:
            break
        held = failed
    while held and failed - held > max(1, _PRECISION * held):
        middle = (held + failed) // 2
        if (found := test(middle)) is Outcome.HOLDS:
            held = middle
        else:
            failed, outcome = middle, found
    return held, outcome


class _Tester:
    """Scores a run at one length at a time. Every run gets the same examples, less any that it has seen."""

    def __init__(self, trained: Trained, reach: Reach, exposure: Exposure, fitted: Fitted) -> None:
        self._trained = trained
        self._reach = reach
        self._exposure = exposure
        self._fitted = fitted
        self._generator = ExampleGenerator(trained.spec.data.corpus)
        self._seen = set(exposure.sources()) if exposure.further else set()
        self.tried: dict[str, dict[int, tuple[float, int]]] = {stop: {} for stop in reach.stops}

    def _examples(self, length: int) -> list[Example]:
        size = self._reach.search.size
        stream = self._generator.stream(REACH, (length, length))
        try:
            if not self._exposure.only_further_data_has(length):
                return list(islice(stream, size))
            drawn = list(islice(stream, _TRIES * size))
        except EoslabError:
            return []
        return [example for example in drawn if example.key not in self._seen][:size] or drawn[:size]

    def test(self, stop: str, length: int) -> Outcome:
        examples = self._examples(length)
        sources = [example.source.split() for example in examples]
        lengths = [example.length for example in examples]
        if not examples or max(*lengths, *map(len, sources)) >= MAX_TOKENS:
            return Outcome.NO_EXAMPLES
        trained = self._trained
        decoding = Decoding(stops=(stop,), max_length=far_past(max(lengths)))
        try:
            if any(
                trained.max_output_length(source) < gold
                for source, gold in zip(sources, lengths, strict=True)
            ):
                return Outcome.NO_POSITIONS
            outputs = generate(trained, sources, decoding, lengths, self._fitted)[0][stop]
            check_at_test_lengths(
                trained.settings, Vocabularies(trained.source, trained.target), examples[:1]
            )
        except OutOfPositionsError:
            return Outcome.NO_POSITIONS
        (metric,) = self._reach.scoring.metrics
        scorer = Scorer(self._reach.scoring, trained.spec.data, examples)
        value = scorer.measure(metric, stop, list(map(" ".join, outputs)), examples).value
        if value is None:
            raise registry.metrics[metric].fault(f"has no value at length {length}, so it gives no reach")
        print(f"{stop}: {value:.4g} at length {length}", flush=True)
        self.tried[stop][length] = value, len(examples)
        sign = 1 if registry.metrics[metric].higher_is_better else -1
        return Outcome.HOLDS if sign * value >= sign * self._reach.search.threshold else Outcome.BREAKS


def measure(
    output: Path,
    reach: Reach,
    weights: Path,
    splits: Sequence[Path],
    length_model: Path | None = None,
    device: str = "cpu",
) -> None:
    """Write the run's reach under each stop rule. `splits` are those of the run and of any earlier ones."""
    trained = Trained.load(weights, device)
    train_lengths = trained.spec.data.train_lengths
    assert train_lengths
    exposure = Exposure(trained, weights, splits)
    tester = _Tester(trained, reach, exposure, fit_rules(trained, reach.stops, splits[0], length_model))
    scores = Scores()
    scores.details["reach"] = {}
    for stop, tried in tester.tried.items():
        length, outcome = search(partial(tester.test, stop), growing(train_lengths, reach.search.up_to))
        scores.add(REACH, REACH, length, stop)
        scores.add(REACH, "reach_is_bound", outcome is not Outcome.BREAKS, stop)
        scores.add(REACH, "out_of_positions", outcome is Outcome.NO_POSITIONS, stop)
        lengths = sorted(tried)
        values = [float(f"{tried[length][0]:.4g}") for length in lengths]
        scores.details["reach"][stop] = Curve(x=lengths, y=values, n=[tried[length][1] for length in lengths])
    if marks := [
        exposure.only_further_data_has(length) for tried in tester.tried.values() for length in tried
    ]:
        scores.add(REACH, "trained_lengths", sum(marks) / len(marks) or None)
    scores.write(output)
