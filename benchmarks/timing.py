"""Baseline and ours take turns on one core, and the medians are compared."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import numpy as np

ROUNDS = 9


class Case(NamedTuple):
    baseline: Callable[[], object]
    ours: Callable[[], object]
    amount: int  # of `unit`s in a call
    unit: str
    flops: float = 0  # that a call needs, in the model's own matrix products


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(case: Case) -> dict[str, object]:
    """The first round warms up. Beside each, a large BLAS product shows what the core can do just then."""
    square = np.ones((1200, 1200), np.float32)
    calls = case.baseline, case.ours, lambda: square @ square
    rounds = [[seconds(call) for call in calls] for _ in range(ROUNDS + 1)][1:]
    baseline, ours, blas = map(median, zip(*rounds, strict=True))
    result = {"baseline": baseline / case.amount, "ours": ours / case.amount, "speedup": baseline / ours}
    if case.flops:
        result |= {"gflops": case.flops / ours / 1e9, "blas_gflops": 2 * len(square) ** 3 / blas / 1e9}
    return result | {"unit": f"seconds a {case.unit}"}
