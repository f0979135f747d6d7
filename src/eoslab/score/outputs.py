"""Scores a run's saved outputs."""

from pathlib import Path

import numpy as np

from eoslab.data.examples import Example, stream
from eoslab.files import read_json
from eoslab.score.errors import KINDS, error_kind, has_long_template
from eoslab.score.measure import Measurement, judged, measure
from eoslab.score.scores import Curve, Scores
from eoslab.specs import DOMAINS, Corpus, Scoring


def score(output: Path, scoring: Scoring, corpus: Corpus, split: Path, decoded: list[Path]) -> None:
    """`decoded` has a file for each beam width, whose name begins `beam<width>-`."""
    scores = Scores()
    scores.details.update({"split": read_json(split), "by_length": {}, "bootstrap": {}})
    tests = {domain: list(stream(split, domain)) for domain in DOMAINS}
    for path in decoded:
        beam = path.name.partition("-")[0]
        for rule, domains in read_json(path).items():
            stop = rule if beam == "beam1" else f"{rule}_{beam}"
            for domain, examples in tests.items():
                outputs = [text.split() for text in domains[domain]]
                _score(scores, scoring, corpus, stop, domain, outputs, examples)
    scores.write(output)


def _score(
    scores: Scores,
    scoring: Scoring,
    corpus: Corpus,
    stop: str,
    domain: str,
    outputs: list[list[str]],
    examples: list[Example],
) -> None:
    references, gold = [e.target.split() for e in examples], np.array([e.length for e in examples])
    test = judged(examples, corpus.target_tokenizer, scoring.oracle_window if stop == "oracle" else None)
    measured = {name: measure(name, outputs, references, test) for name in scoring.metrics}
    for name, found in measured.items():
        scores.add(domain, name, found.value, stop)
        if found.signature:
            scores.details["signature"] = found.signature
    main = measured[scoring.metrics[0]]
    scores.details["by_length"][f"{stop}/{domain}"] = _by_length(main, gold)
    if main.bootstrap and (stop, domain) == ("oracle", "ood"):
        scores.details["bootstrap"][stop] = main.bootstrap()
    if "exact_match" in measured and domain == "ood":
        scored = [tokens[:n] for tokens, n in zip(outputs, measured["exact_match"].lengths, strict=True)]
        _errors(scores, stop, scored, examples, corpus.source == "scan")
    scores.add(domain, "exact_length", np.mean(main.lengths == gold), stop)
    scores.add(domain, "output_length", main.lengths.mean(), stop)


def _by_length(measured: Measurement, lengths: np.ndarray) -> Curve:
    common = np.flatnonzero(np.bincount(lengths) >= measured.fewest).tolist()
    values = {length: measured.of_rows(np.flatnonzero(lengths == length)) for length in common}
    known = {x: float(f"{y:.4g}") for x, y in values.items() if y is not None and np.isfinite(y)}
    return {"x": list(known), "y": list(known.values())}


def _errors(
    scores: Scores, stop: str, outputs: list[list[str]], examples: list[Example], is_scan: bool
) -> None:
    kinds = np.array([error_kind(o, e.target.split()) or "" for o, e in zip(outputs, examples, strict=True)])
    if stop in ("eos", "oracle"):
        for kind in KINDS:
            scores.add("ood", f"error_{kind}", np.mean(kinds == kind), stop)
    if is_scan:
        right, marked = kinds == "", np.array([has_long_template(example.source) for example in examples])
        for name, subset in (("with", right[marked]), ("without", right[~marked])):
            scores.add("ood", f"exact_match_{name}_template", subset.mean() if len(subset) else None, stop)
