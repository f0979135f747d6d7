"""Applies a registered metric to one test set."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

import numpy as np

from eoslab import registry
from eoslab.data.examples import Example
from eoslab.data.tokenizers import detokenize
from eoslab.parts.inputs import TestSet
from eoslab.specs import Tokenizer


@dataclass(frozen=True)
class Judged(TestSet):
    """A test set, with what eoslab's own metrics need of it."""

    tokenizer: Tokenizer
    window: int | None  # how far from the gold length the oracle may look, if it is the oracle's turn

    def rows(self, rows: np.ndarray) -> "Judged":
        return replace(self, sources=[self.sources[r] for r in rows], texts=[self.texts[r] for r in rows])


@dataclass(frozen=True)
class Measurement:
    value: float | None
    of_rows: Callable[[np.ndarray], float | None]  # the same for some of the examples
    lengths: np.ndarray  # of the outputs, as they were scored
    fewest: int = 1  # examples that make a score worth showing
    bootstrap: Callable[[], list[float]] | None = None
    signature: str | None = None


def judged(examples: list[Example], tokenizer: Tokenizer, window: int | None) -> Judged:
    sources, texts = [e.source.split() for e in examples], [e.reference for e in examples]
    return Judged(sources, texts, partial(detokenize, tokenizer), tokenizer, window)


def measure(name: str, outputs: list[list[str]], references: list[list[str]], test: Judged) -> Measurement:
    metric = registry.metrics[name]
    if test.window is not None and not metric.window:
        outputs = [output[: len(gold)] for output, gold in zip(outputs, references, strict=True)]
    takes_test = "test" in inspect.signature(metric.define).parameters

    def apply(rows: np.ndarray) -> Measurement | float | None:
        # Copies, so that a metric that edits its arguments cannot change another's score.
        chosen = ([list(side[row]) for row in rows] for side in (outputs, references))
        return metric.define(*chosen, **{"test": test.rows(rows)} if takes_test else {})

    def number(value: object) -> float | None:
        if value is not None and not isinstance(value, Real | np.bool_):
            raise metric.fault(f"should return a number, not {type(value).__name__}")
        return None if value is None else float(value)

    whole = apply(np.arange(len(outputs)))
    if isinstance(whole, Measurement):
        return whole
    return Measurement(number(whole), lambda rows: number(apply(rows)), np.array([len(o) for o in outputs]))
