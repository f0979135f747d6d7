"""The papers' claims, and the question of EOS asked of whatever else a study holds."""

from collections.abc import Iterator
from typing import NamedTuple

from eoslab.compare.experiments import traits_of
from eoslab.compare.results import Results
from eoslab.compare.systems import ORACLE, WITH_EOS, WITHOUT_EOS
from eoslab.core import papers, registry


class Claim(NamedTuple):
    """That `first` scores higher than `second` or, with a `margin`, about the same."""

    text: str
    experiment: str
    model: str
    metric: str
    stop: str = ""
    first: str = WITHOUT_EOS
    second: str = WITH_EOS
    domain: str = "ood"
    margin: float | None = None
    papers: bool = True  # whether a paper makes it


def _about_eos(results: Results, experiment: str) -> Iterator[Claim]:
    """For each model, on the main metric and on any part of the tests that a paper singles out."""
    stop = ORACLE if traits_of(experiment).decodes else ""
    ending = f"+{registry.stops.title(stop)}" if stop else ""
    without, with_eos = (registry.conditions.title(name) + ending for name in (WITHOUT_EOS, WITH_EOS))
    endings = {results.metrics(experiment)[0]: ""}
    for paper in papers.modules("claims"):
        endings |= {metric: f", {words}" for metric, words in paper.subsets(experiment).items()}
    for model in results.models(experiment):
        for metric, words in endings.items():
            text = f"{without} beats {with_eos} on {experiment}, with {model}{words}"
            first, second = (WITHOUT_EOS, WITH_EOS) if higher_is_better(metric) else (WITH_EOS, WITHOUT_EOS)
            yield Claim(text, experiment, model, metric, stop, first, second, papers=False)


def claims(results: Results) -> list[Claim]:
    found = [claim for paper in papers.modules("claims") for claim in paper.CLAIMS]
    claimed = {(claim.experiment, claim.model, claim.metric) for claim in found}
    open_questions = {(key.experiment, key.model, key.metric) for key in results.values} - claimed
    further = (claim for experiment in results.experiments() for claim in _about_eos(results, experiment))
    return found + [one for one in further if (one.experiment, one.model, one.metric) in open_questions]


def higher_is_better(metric: str) -> bool:
    return registry.metrics[metric].higher_is_better if metric in registry.metrics else metric != "perplexity"
