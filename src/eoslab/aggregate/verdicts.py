"""Judges the paper's claims by one rule, from differences paired by seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np
from scipy.stats import t as student

from eoslab.aggregate.records import Record
from eoslab.aggregate.results import Cell, Key, Results

BLEU_MARGIN = 1.0
FERTILITY_MARGIN = 0.02
RULE = (
    "Each claim is a difference between two conditions, paired by seed and averaged over the settings that "
    "have the most seeds. It is reproduced if the 95% t interval over seeds lies above zero, not reproduced "
    "if none of it does, and otherwise inconclusive. A claim of no difference needs the interval within "
    f"±{BLEU_MARGIN:g} BLEU, and fails if all of it is outside. For BLEU, a paired bootstrap over sentences "
    "must lead to the same verdict. One seed cannot settle a claim about training, so it is inconclusive."
)
Interval = tuple[float, float]


class Claim(NamedTuple):
    """That `first` scores higher than `second` or, with a `margin`, about the same."""

    text: str
    experiment: str
    model: str
    metric: str
    first: str = "no_eos"
    second: str = "eos"
    stop: str = ""
    domain: str = "ood"
    margin: float | None = None


_SCAN = "-EOS+Oracle beats +EOS+Oracle on long SCAN commands, with the {} (Table 4)"
_TRANSLATION = "In translation, EOS makes no consistent difference to the {} (Table 6)"
CLAIMS = [
    Claim(
        "-EOS closes brackets better than +EOS on long Dyck strings (Table 2)",
        "dyck",
        "lstm",
        "closing_accuracy",
    ),
    Claim(
        "+EOS has the higher perplexity on long strings (Table 7)",
        "dyck",
        "lstm",
        "perplexity",
        "eos",
        "no_eos",
    ),
    Claim(
        "A probe finds the ends of long strings better in -EOS states (Table 3)",
        "dyck",
        "lstm",
        "probe_accuracy",
    ),
    Claim(
        "A random cutoff improves on -EOS (Table 8)",
        "dyck",
        "lstm",
        "closing_accuracy",
        "random_cutoff",
        "no_eos",
    ),
    Claim(
        "+EOS states track position more: length manifolds (Figure 3)",
        "dyck",
        "lstm",
        "position_r2",
        "eos",
        "no_eos",
        domain="id",
    ),
    Claim(_SCAN.format("LSTM"), "scan", "lstm", "exact_match", stop="oracle"),
    Claim(_SCAN.format("Transformer"), "scan", "transformer", "exact_match", stop="oracle"),
    Claim(
        "-EOS states keep moving where +EOS states stall: length attractors (Figure 4)",
        "scan",
        "lstm",
        "attractor_motion",
        stop="oracle",
    ),
    Claim(_TRANSLATION.format("LSTM"), "translation", "lstm", "bleu", stop="oracle", margin=BLEU_MARGIN),
    Claim(
        _TRANSLATION.format("Transformer"),
        "translation",
        "transformer",
        "bleu",
        stop="oracle",
        margin=BLEU_MARGIN,
    ),
]


def interval(differences: Sequence[float]) -> Interval | None:
    if len(differences) < 2:
        return None
    half = student.ppf(0.975, len(differences) - 1) * stdev(differences) / len(differences) ** 0.5
    return mean(differences) - half, mean(differences) + half


def verdict(
    differences: Sequence[float], margin: float | None = None, bootstrap: Interval | None = None
) -> str:
    def judged(low: float, high: float) -> str:
        if margin is None:
            holds, fails = low > 0, high <= 0
        else:
            holds, fails = -margin < low and high < margin, low >= margin or high <= -margin
        return "reproduced" if holds else "not reproduced" if fails else "inconclusive"

    over_seeds = interval(differences)
    if over_seeds is None:
        return "inconclusive" if differences else "not run"
    found = {judged(*bounds) for bounds in (over_seeds, bootstrap) if bounds}
    return found.pop() if len(found) == 1 else "inconclusive"


@dataclass(frozen=True)
class Finding:
    claim: Claim
    pairs: list[tuple[Cell, Cell]]  # one for each setting
    judged: list[str]  # the settings that have the most seeds
    differences: list[float]  # one for each of those seeds
    bootstrap: Interval | None

    @property
    def verdict(self) -> str:
        return verdict(self.differences, self.claim.margin, self.bootstrap)

    @property
    def interval(self) -> Interval | None:
        return interval(self.differences)

    @property
    def difference(self) -> float:
        return mean(self.differences)


def _bootstrap(claim: Claim, records: list[Record], settings: list[str], seeds: set[int]) -> Interval | None:
    draws = {
        (str(label["setting"]), label["condition"], label["seed"]): record["details"]["bootstrap"].get(
            "oracle", []
        )
        for record in records
        if ((label := record["label"])["experiment"], label["model"]) == (claim.experiment, claim.model)
    }
    paired = [
        (draws[at, claim.first, seed], draws[at, claim.second, seed]) for at in settings for seed in seeds
    ]
    low, high = np.quantile(np.mean([np.subtract(*pair) for pair in paired], axis=0), [0.025, 0.975])
    return float(low), float(high)


def examine(claim: Claim, results: Results, records: list[Record]) -> Finding:
    pairs = []
    for model, setting in results.settings(claim.experiment):
        key = Key(claim.experiment, model, setting, claim.first, claim.stop, claim.domain, claim.metric)
        first, second = results.cell(key), results.cell(key._replace(condition=claim.second))
        if model == claim.model and first.values.keys() & second.values.keys():
            pairs.append((first, second))
    gaps = [first.minus(second).values for first, second in pairs]
    # A setting with fewer seeds than the others is shown, but not judged.
    seeds = max((set(gap) for gap in gaps), key=len, default=set[int]())
    judged = [(pair, gap) for pair, gap in zip(pairs, gaps, strict=True) if seeds <= gap.keys()]
    differences = [mean(gap[seed] for _, gap in judged) for seed in sorted(seeds)]
    settings = [pair[0].key.setting for pair, _ in judged]
    bootstrap = _bootstrap(claim, records, settings, seeds) if claim.metric == "bleu" and seeds else None
    return Finding(claim, pairs, settings, differences, bootstrap)


def findings(results: Results, records: list[Record]) -> list[Finding]:
    """The paper's claims, then its main one asked of each other model and data set."""
    claims = list(CLAIMS)
    asked = {(claim.experiment, claim.model) for claim in CLAIMS}
    for experiment in results.experiments():
        for model in dict(results.settings(experiment)):
            if (experiment, model) not in asked:
                text = f"-EOS+Oracle beats +EOS+Oracle on {experiment}, with {model} (beyond the paper)"
                claims.append(Claim(text, experiment, model, results.metrics(experiment)[0], stop="oracle"))
    return [examine(claim, results, records) for claim in claims]


class FertilityCheck(NamedTuple):
    fertility: Cell
    oracle: Cell
    eos: Cell
    near_oracle: bool
    matches_eos: bool


def fertility_checks(results: Results) -> list[FertilityCheck]:
    """Whether, on SCAN, the median of -EOS with `fertility` is near its oracle and no lower than +EOS."""
    checks = []
    for model, setting in results.settings("scan"):
        ours, oracle, eos = (
            results.cell(Key("scan", model, setting, condition, stop, "ood", "exact_match"))
            for condition, stop in (("no_eos", "fertility"), ("no_eos", "oracle"), ("eos", "eos"))
        )
        if ours.median is not None and oracle.median is not None and eos.median is not None:
            near = ours.median >= oracle.median - FERTILITY_MARGIN
            checks.append(FertilityCheck(ours, oracle, eos, near, ours.median >= eos.median))
    return checks
