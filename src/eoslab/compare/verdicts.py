"""Judges claims by one rule, from differences that are paired by seed within each setting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from eoslab.compare.claims import Claim, claims
from eoslab.compare.records import Record
from eoslab.compare.results import Cell, Key, Results
from eoslab.compare.systems import ORACLE

RULE = (
    "An effect is the difference between two conditions, paired by seed within each setting and then "
    "averaged over the settings that have at least two seeds and no flagged run. Its 95% interval treats the "
    "settings as fixed and their errors as independent, with Welch's degrees of freedom. A claim holds if "
    "the interval lies above zero, fails if none of it does, and is otherwise inconclusive, as it always is "
    "when no setting can be judged. A claim of no difference needs the interval within "
    "its margin, and fails if all of it is outside. For BLEU, a paired bootstrap over sentences "
    "must lead to the same verdict. Only the paper's recipe can reproduce the paper's claim, or fail to. Any "
    "other says 'holds here' or 'fails here'."
)
Interval = tuple[float, float]


def interval(settings: Sequence[Sequence[float]]) -> Interval | None:
    """For the mean over `settings` of the mean of each one's differences."""
    if not settings or min(map(len, settings)) < 2:
        return None
    middle = fmean(map(fmean, settings))
    errors = [variance(gaps) / len(gaps) for gaps in settings]
    if not any(errors):
        return middle, middle
    freedom = sum(errors) ** 2 / sum(e**2 / (len(gaps) - 1) for e, gaps in zip(errors, settings, strict=True))
    half = float(stdtrit(freedom, 0.975)) * sum(errors) ** 0.5 / len(settings)
    return middle - half, middle + half


def holds(
    over_seeds: Interval | None, margin: float | None = None, bootstrap: Interval | None = None
) -> bool | None:
    """None if the evidence does not settle it."""

    def judged(low: float, high: float) -> bool | None:
        if margin is None:
            return True if low > 0 else False if high <= 0 else None
        return (
            True if -margin < low and high < margin else False if low >= margin or high <= -margin else None
        )

    found = {judged(*bounds) for bounds in (over_seeds, bootstrap) if bounds}
    return found.pop() if over_seeds and len(found) == 1 else None


class Effect(NamedTuple):
    """The two conditions at one setting."""

    first: Cell
    second: Cell

    @property
    def gaps(self) -> dict[int, float]:
        return self.first.minus(self.second).values

    @property
    def size(self) -> float:
        return fmean(self.gaps.values())

    @property
    def interval(self) -> Interval | None:
        return interval([list(self.gaps.values())])

    @property
    def flagged(self) -> int:
        return self.first.flagged + self.second.flagged


@dataclass(frozen=True)
class Finding:
    claim: Claim
    effects: list[Effect]
    judged: list[Effect]  # those with several seeds and no flagged run, if there are any
    bootstrap: Interval | None

    @property
    def effect(self) -> float | None:
        return fmean(one.size for one in self.judged) if self.judged else None

    @property
    def interval(self) -> Interval | None:
        return interval([list(one.gaps.values()) for one in self.judged])

    @property
    def cells(self) -> list[Cell]:
        """With only the seeds that were paired."""
        return [
            replace(cell, values={seed: cell.values[seed] for seed in one.gaps})
            for one in self.judged
            for cell in one
        ]

    @property
    def flagged(self) -> int:
        return sum(one.flagged for one in self.judged)

    @property
    def recipe(self) -> str:
        return "/".join(sorted({cell.recipe for cell in self.cells}))

    @property
    def verdict(self) -> str:
        if self.flagged or (found := holds(self.interval, self.claim.margin, self.bootstrap)) is None:
            return "inconclusive" if self.effects else "not run"
        if self.claim.papers and self.recipe == "paper":
            return "reproduced" if found else "not reproduced"
        return "holds here" if found else "fails here"


def _bootstrap(effects: list[Effect], records: list[Record]) -> Interval | None:
    draws = {
        (label["experiment"], label["model"], str(label["setting"]), label["condition"], label["seed"]): found
        for record in records
        if (label := record["label"]) and (found := record["details"].get("bootstrap", {}).get(ORACLE))
    }
    if not all((*cell.key[:4], seed) in draws for one in effects for cell in one for seed in one.gaps):
        return None
    gaps = [
        np.mean([-np.diff([draws[*cell.key[:4], seed] for cell in one], axis=0) for seed in one.gaps], axis=0)
        for one in effects
    ]
    low, high = np.quantile(np.mean(gaps, axis=0), [0.025, 0.975])
    return float(low), float(high)


def examine(claim: Claim, results: Results, records: list[Record]) -> Finding:
    effects = []
    for setting in results.settings(claim.experiment, claim.model):
        key = Key(claim.experiment, claim.model, setting, claim.first, claim.stop, claim.domain, claim.metric)
        effects.append(Effect(results.cell(key), results.cell(key._replace(condition=claim.second))))
    effects = [one for one in effects if one.gaps]
    several = [one for one in effects if len(one.gaps) > 1]
    # The whole setting goes, since to drop only its flagged seeds would be to pick the others.
    judged = [one for one in several if not one.flagged] or several or effects
    return Finding(
        claim, effects, judged, _bootstrap(judged, records) if claim.metric == "bleu" and judged else None
    )


def findings(results: Results, records: list[Record]) -> list[Finding]:
    """Only the published record lists the claims that it has no runs for."""
    found = (examine(claim, results, records) for claim in claims(results))
    return [finding for finding in found if finding.effects or (results.is_record and finding.claim.papers)]
