"""The difference between two cells, with the error that comes of their seeds and of their test set."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import inf, sqrt
from statistics import fmean, median

import numpy as np

from eoslab.compare.records import Record
from eoslab.compare.results import Cell
from eoslab.compare.statistics import Estimate, difference, share_variance
from eoslab.core.specs.evaluation import WATCHED, curve_name

_PERCENTAGES = ("bleu", "chrf")


@dataclass(frozen=True)
class Effect:
    first: Cell
    second: Cell
    estimate: Estimate
    core_seconds: tuple[float, float]  # of training one run, on each side

    @property
    def cells(self) -> tuple[Cell, Cell]:
        return self.first, self.second

    @property
    def seeds(self) -> int:
        return min(len(cell.values) for cell in self.cells)

    @property
    def flagged(self) -> int:
        return len({(cell.key[:4], seed) for cell in self.cells for seed in cell.flagged_seeds})


def _examples(record: Record, domain: str) -> int | None:
    details = record["details"]
    if "split" not in details:
        return record["run"]["spec"]["data"].get("test_size")
    return details.get("sizes", details["split"]["parts"]).get(domain)


class Effects:
    def __init__(self, records: list[Record]) -> None:
        self._runs: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        for record in records:
            label = record["label"]
            place = label["experiment"], label["model"], str(label["setting"]), label["condition"]
            self._runs[place].append(record)

    def between(self, first: Cell, second: Cell) -> Effect:
        limit = inf
        error = self._bootstrap_error(first, second)
        if first.key.metric in _PERCENTAGES:
            limit = 100.0
        elif all(0 <= value <= 1 for cell in (first, second) for value in cell.values.values()):
            limit = 1.0
            error = sqrt(self._share_variance(first) + self._share_variance(second))
        estimate = difference(first.values, second.values, error, limit)
        return Effect(first, second, estimate, (self._cost(first), self._cost(second)))

    def at_step(self, cell: Cell, step: int) -> Cell:
        """With the scores that its runs had on their validation curves."""
        name = curve_name(cell.key.domain, cell.key.metric)
        values = {
            record["label"]["seed"]: point["scores"][name]
            for record in self._runs[cell.key[:4]]
            for point in record["run"]["curve"]
            if point["step"] == step and name in point.get("scores", {})
        }
        middle = median(values.values()) if values else None
        return replace(cell, values=values, median=middle, paper=None, step=step)

    def _cost(self, cell: Cell) -> float:
        return fmean(record["run"]["core_seconds"] for record in self._runs[cell.key[:4]])

    def _share_variance(self, cell: Cell) -> float:
        """Zero for a number of an analysis, since its count of examples is not recorded."""
        record = self._runs[cell.key[:4]][0]
        examples = _examples(record, cell.key.domain)
        if not examples or cell.key.metric not in record["label"]["metrics"]:
            return 0.0
        if cell.step:
            examples = min(examples, WATCHED)
        return share_variance(fmean(cell.values.values()), examples)

    def _bootstrap_error(self, first: Cell, second: Cell) -> float:
        """From runs that were scored on the same resamples of the long examples, for their main metric."""
        means = []
        for cell in (first, second):
            records = self._runs[cell.key[:4]]
            draws = [record["details"].get("bootstrap", {}).get(cell.key.stop) for record in records]
            if not all(draws) or (cell.key.domain, cell.key.metric) != (
                "ood",
                records[0]["label"]["metrics"][0],
            ):
                return 0.0
            means.append(np.mean(np.array(draws), axis=0))
        return float(np.std(means[0] - means[1]))
