"""Scores a run's saved outputs."""

from pathlib import Path

import numpy as np

from eoslab.data.examples import Example, stream
from eoslab.data.tokenizers import detokenize
from eoslab.files import read_json
from eoslab.score import bleu
from eoslab.score.errors import KINDS, error_kind, has_long_template
from eoslab.score.scores import Scores, profile
from eoslab.specs import DOMAINS, Corpus, Scoring, Tokenizer

_SENTENCES_FOR_A_BLEU = 20  # a length with fewer has no point on the curve


def score(output: Path, scoring: Scoring, corpus: Corpus, data: Path, decoded: dict[str, Path]) -> None:
    """`decoded` has a file for each beam width."""
    scores = Scores()
    scores.details |= {"split": read_json(data), "by_length": {}, "bootstrap": {}}
    tests = {domain: list(stream(data, domain)) for domain in DOMAINS}
    for beam, path in decoded.items():
        for rule, domains in read_json(path).items():
            stop = rule if beam == "1" else f"{rule}_beam{beam}"
            for domain, examples in tests.items():
                outputs = [text.split() for text in domains[domain]]
                if scoring.metric == "bleu":
                    window = scoring.oracle_window if stop == "oracle" else None
                    lengths = _bleu(scores, stop, domain, outputs, examples, corpus.target_tokenizer, window)
                else:
                    lengths = _exact_match(scores, stop, domain, outputs, examples, corpus.source == "scan")
                scores.add(domain, "exact_length", np.mean(lengths == [e.length for e in examples]), stop)
                scores.add(domain, "output_length", lengths.mean(), stop)
    if scoring.metric == "bleu":
        scores.details["signature"] = bleu.signature()
    scores.write(output)


def _exact_match(
    scores: Scores, stop: str, domain: str, outputs: list[list[str]], examples: list[Example], is_scan: bool
) -> np.ndarray:
    kinds = np.array([error_kind(o, e.target.split()) or "" for o, e in zip(outputs, examples, strict=True)])
    right = kinds == ""
    scores.add(domain, "exact_match", right.mean(), stop)
    scores.details["by_length"][f"{stop}/{domain}"] = profile(np.array([e.length for e in examples]), right)
    if domain == "ood" and stop in ("eos", "oracle"):
        for kind in KINDS:
            scores.add(domain, f"error_{kind}", np.mean(kinds == kind), stop)
    if domain == "ood" and is_scan:
        marked = np.array([has_long_template(example.source) for example in examples])
        for name, subset in (("with", right[marked]), ("without", right[~marked])):
            scores.add(domain, f"exact_match_{name}_template", subset.mean() if len(subset) else None, stop)
    return np.array([len(tokens) for tokens in outputs])


def _bleu(
    scores: Scores,
    stop: str,
    domain: str,
    outputs: list[list[str]],
    examples: list[Example],
    tokenizer: Tokenizer,
    window: int | None,
) -> np.ndarray:
    chosen = [
        (len(tokens), bleu.Matcher(example.reference).statistics(detokenize(tokenizer, tokens)))
        if window is None
        else bleu.oracle(tokens, example.reference, example.length, window, tokenizer)
        for tokens, example in zip(outputs, examples, strict=True)
    ]
    lengths, statistics = map(np.array, zip(*chosen, strict=True))
    scores.add(domain, "bleu", bleu.corpus_bleu(statistics), stop)
    gold = np.array([example.length for example in examples])
    common = np.flatnonzero(np.bincount(gold) >= _SENTENCES_FOR_A_BLEU).tolist()
    curve = [round(bleu.corpus_bleu(statistics[gold == length]), 2) for length in common]
    scores.details["by_length"][f"{stop}/{domain}"] = {"x": common, "y": curve}
    if (stop, domain) == ("oracle", "ood"):
        scores.details["bootstrap"][stop] = bleu.resampled(statistics)
    return lengths
