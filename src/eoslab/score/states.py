"""Examines a sequence-to-sequence model's hidden states beside those of its +EOS twin."""

from pathlib import Path
from typing import Any

import numpy as np

from eoslab.data.examples import Example, stream
from eoslab.data.vocabulary import EOS, SPECIALS, spelled
from eoslab.decode.states import OWN, Trace, trace
from eoslab.decode.trained import Trained
from eoslab.score.errors import error_kind
from eoslab.score.mechanisms import Plane, attractor_exit_rate, attractor_motion, length_manifold
from eoslab.score.scores import Decoded, Scores, profile, rounded
from eoslab.specs import DOMAINS, Analysis

_PLOTTED = 1500
_PATHS = {"id": (0.1, 0.7), "ood": (0.0, 0.9, 1.0)}  # quantiles of length


def _decoded(trained: Trained, examples: list[Example]) -> tuple[list[list[str]], list[Trace]]:
    """Greedy outputs at the gold length, with the steps that produced them."""
    sources = trained.encode([example.source.split() for example in examples])
    traces = trace(trained.model, sources, [[OWN] * (example.length - 1) for example in examples])
    return [trained.target.decode(one.choices.tolist()) for one in traces], traces


def analyse(
    output: Path,
    analysis: Analysis,
    weights: Path,
    split: Path,
    twin: Path | None = None,
    device: str = "cpu",
) -> None:
    """In domain the model follows the gold outputs; out of domain it follows its own, under the oracle."""
    trained, scores = Trained(weights, device), Scores()
    tests = {}
    for domain in DOMAINS:
        examples = list(stream(split, domain)) or list(
            stream(split, "valid")
        )  # an official split may lack one
        tests[domain] = [examples[i] for i in np.random.default_rng(0).permutation(len(examples))]
        del tests[domain][analysis.examples :]
    outputs, long = _decoded(trained, tests["ood"])
    twin_outputs, twin_long = _decoded(Trained(twin, device), tests["ood"]) if twin else (outputs, long)
    short, preferred = trained.follow(tests["id"]), [one.prefers_eos for one in twin_long]
    with_eos = trained.knows_eos

    points = {"id": _points(short, tests["id"]), "ood": _points(long, tests["ood"])}
    points["ood"]["eos"] = np.concatenate(preferred)
    words = {name: column[points["id"]["word"]] for name, column in points["id"].items()}
    real, control = length_manifold(words["states"], words["position"], words["label"], words["string"])
    scores.add("id", "position_r2", real)
    scores.add("id", "position_r2_shuffled", control)
    if not any(stream(split, "ood")):
        return scores.write(output)
    if twin or trained.spec.condition == "eos":
        scores.add(
            "ood", "attractor_motion", attractor_motion([one.states for one in long], preferred), "oracle"
        )
    if with_eos:
        scores.add(
            "ood", "attractor_exit_rate", attractor_exit_rate([one.prefers_eos for one in long]), "oracle"
        )
    else:
        points["id"] = words  # a -EOS model is never in the state that follows the last word
    eos_probability = np.concatenate([one.eos_probability for one in long])
    scores.details["eos_probability"] = profile(points["ood"]["position"], eos_probability)

    if min(points["id"]["states"].shape) >= 2:
        pca = Plane(points["id"]["states"])
        scores.add("id", "pca_variance", pca.shares.sum())
        scores.details["projection"] = {domain: _projected(pca, points[domain]) for domain in DOMAINS}
        scores.details["projection"]["variance"] = rounded(np.nan_to_num(pca.shares))
        scores.details["projection"]["paths"] = _paths(trained, pca, tests, with_eos)
    if twin:
        scores.details["examples"] = _examples(tests["ood"], twin_outputs, outputs, preferred)
    scores.write(output)


def _points(traces: list[Trace], examples: list[Example]) -> dict[str, np.ndarray]:
    """One row a state, labelled with the gold token that it should predict."""
    rows = [
        (number, position, label, position < example.length)
        for number, (one, example) in enumerate(zip(traces, examples, strict=True))
        for position, label in enumerate([*example.target.split(), SPECIALS[EOS]][: len(one.states)])
    ]
    columns = dict(
        zip(("string", "position", "label", "word"), map(np.array, zip(*rows, strict=True)), strict=True)
    )
    return columns | {"states": np.concatenate([one.states for one in traces])}


def _projected(pca: Plane, points: dict[str, np.ndarray]) -> dict[str, list[Any]]:
    shown = np.random.default_rng(0).permutation(len(points["states"]))[:_PLOTTED]
    x, y = rounded(pca.project(points["states"][shown]).T, 2)
    kept = {name: points[name][shown].tolist() for name in ("position", "label", "eos") if name in points}
    return {"x": x, "y": y} | kept


def _paths(
    trained: Trained, pca: Plane, tests: dict[str, list[Example]], with_eos: bool
) -> list[dict[str, Any]]:
    chosen = []
    for domain, quantiles in _PATHS.items():
        ranked = sorted(tests[domain], key=lambda example: example.length)
        chosen += [ranked[round(quantile * (len(ranked) - 1))] for quantile in quantiles]
    paths = []
    for example, one in zip(chosen, trained.follow(chosen), strict=True):
        x, y = rounded(pca.project(one.states[: example.length + with_eos]).T, 2)
        paths.append({"source": example.source, "length": example.length, "x": x, "y": y})
    return paths


def _examples(
    examples: list[Example], with_eos: list[list[str]], without: list[list[str]], preferred: list[np.ndarray]
) -> list[Decoded]:
    """For each kind of +EOS error, the shortest example that this model gets right, and wrong."""
    chosen: dict[tuple[str | None, bool], Decoded] = {}
    for index in sorted(
        range(len(examples)), key=lambda index: (examples[index].length, examples[index].source)
    ):
        gold = examples[index].target.split()
        kind, right = error_kind(with_eos[index], gold), without[index] == gold
        wants_eos_at = int(preferred[index].argmax()) if preferred[index].any() else None
        source, eos, other = (
            examples[index].source,
            *(spelled(side[index]).split() for side in (with_eos, without)),
        )
        chosen.setdefault(
            (kind, right),
            Decoded(
                source=source, gold=gold, kind=kind, right=right, eos=eos, other=other, stop=wants_eos_at
            ),
        )
    return sorted(chosen.values(), key=lambda example: (example["kind"] is None, not example["right"]))
