"""Intervals, p-values and power for a difference between two sets of runs. docs/results.md has the method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import hypot, inf, sqrt
from statistics import fmean, variance
from typing import NamedTuple

from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

Interval = tuple[float, float]
Seeds = Mapping[int, float]

LEVEL = 0.05
_POWER = 0.8
MOST_SEEDS = 1000
_LEAST_P = 1e-12
_ROUNDING = 1e-12


class Spread(NamedTuple):
    """The variance from seed to seed of one mean that an estimate adds up, and the seeds behind that mean."""

    variance: float
    seeds: int


@dataclass(frozen=True)
class Estimate:
    size: float
    spreads: tuple[Spread, ...]  # none, if a side has one seed
    test_error: float = 0.0  # the standard error that another test set would add, which no seed lessens
    limit: float = inf  # the largest difference that is possible

    @property
    def _has_error(self) -> bool:
        """Seeds that agree exactly are no proof that the next would."""
        varies = any(spread.variance > _ROUNDING**2 for spread in self.spreads)
        return bool(self.spreads) and (varies or self.test_error > 0)

    def _reach(self, share: float) -> float:
        """The quantile of the error. Each of its two sources keeps its own, as in Banerjee's interval."""
        errors = [(spread.variance / spread.seeds, spread.seeds - 1) for spread in self.spreads]
        over_seeds = 0.0
        if total := sum(error for error, _ in errors):
            freedom = 1 / sum((error / total) ** 2 / own for error, own in errors)  # Welch's
            over_seeds = float(stdtrit(freedom, share)) * sqrt(total)
        return hypot(over_seeds, float(ndtri(share)) * self.test_error)

    @property
    def interval(self) -> Interval | None:
        if not self._has_error:
            return None
        reach = self._reach(1 - LEVEL / 2)
        return max(self.size - reach, -self.limit), min(self.size + reach, self.limit)

    def p(self, null: float = 0.0) -> float | None:
        """Two-sided: the level of the interval that just touches `null`."""
        if not self._has_error:
            return None

        def overshoot(level: float) -> float:
            return self._reach(1 - level / 2) - abs(self.size - null)

        if overshoot(_LEAST_P) <= 0:
            return _LEAST_P
        return 1.0 if overshoot(1) >= 0 else float(brentq(overshoot, _LEAST_P, 1, xtol=_LEAST_P))

    def seeds_needed(self, distance: float) -> int | None:
        """On each side at each setting, to find a difference of `distance` four times in five."""
        if not self._has_error:
            return None
        for seeds in range(2, MOST_SEEDS + 1):
            planned = replace(self, spreads=tuple(Spread(one.variance, seeds) for one in self.spreads))
            if planned._reach(1 - LEVEL / 2) + planned._reach(_POWER) <= distance:
                return seeds
        return None


def difference(first: Seeds, second: Seeds, test_error: float = 0.0, limit: float = inf) -> Estimate:
    """Of the means. It is paired where both sides have the same seeds, and otherwise uses every run."""
    if first.keys() == second.keys():
        samples = [[first[seed] - second[seed] for seed in first]]
    else:
        samples = [list(first.values()), list(second.values())]
    several = min(map(len, samples)) > 1
    spreads = tuple(Spread(variance(sample), len(sample)) for sample in samples) if several else ()
    return Estimate(fmean(first.values()) - fmean(second.values()), spreads, test_error, limit)


def mean(estimates: Sequence[Estimate]) -> Estimate:
    """Over fixed settings. Their seeds are independent, but their tests may share examples."""
    weight = 1 / len(estimates) ** 2
    spreads = tuple(Spread(one.variance * weight, one.seeds) for each in estimates for one in each.spreads)
    return Estimate(
        size=fmean(one.size for one in estimates),
        spreads=spreads if all(one.spreads for one in estimates) else (),
        test_error=fmean(one.test_error for one in estimates),
        limit=max(one.limit for one in estimates),
    )


def share_variance(share: float, examples: int) -> float:
    """Of a mean of scores from 0 to 1, at most. Agresti and Caffo's two added examples keep it above zero."""
    shrunk = (share * examples + 1) / (examples + 2)
    return shrunk * (1 - shrunk) / (examples + 2)


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Each p, adjusted for the number of those that are not None."""
    ranked = sorted((p, index) for index, p in enumerate(ps) if p is not None)
    adjusted: list[float | None] = [None] * len(ps)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[index] = highest
    return adjusted
