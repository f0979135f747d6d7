"""What a scoring job writes: rows for `metrics.csv`, and details for figures."""

from pathlib import Path
from typing import Any

import numpy as np

from eoslab.files import write_json


class Scores:
    def __init__(self) -> None:
        self.metrics: list[dict[str, Any]] = []
        self.details: dict[str, Any] = {}

    def add(self, domain: str, metric: str, value: float | np.floating | None, stop: str = "") -> None:
        """Add a row, unless the metric is undefined for this run."""
        if value is not None and np.isfinite(value):
            self.metrics.append({"stop": stop, "domain": domain, "metric": metric, "value": float(value)})

    def write(self, output: Path) -> None:
        write_json(output, {"metrics": self.metrics, "details": self.details})


def rounded(values: Any, digits: int = 3) -> list[Any]:
    return np.round(np.asarray(values, float), digits).tolist()


def profile(keys: np.ndarray, values: np.ndarray) -> dict[str, list[Any]]:
    """The mean of `values` at each whole-number key."""
    return tallied_profile(np.bincount(keys, values), np.bincount(keys))


def tallied_profile(sums: np.ndarray, counts: np.ndarray) -> dict[str, list[Any]]:
    seen = np.flatnonzero(counts)
    return {"x": seen.tolist(), "y": [float(f"{mean:.4g}") for mean in sums[seen] / counts[seen]]}
