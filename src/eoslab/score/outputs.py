"""Scores a run's saved outputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eoslab.core import registry, roles
from eoslab.core.files import read_json
from eoslab.core.specs.data import Split
from eoslab.core.specs.evaluation import DOMAINS, Scoring
from eoslab.core.vocabulary import unspelled
from eoslab.data.examples import Example, stream, validation
from eoslab.data.languages import bleu_tokenizer
from eoslab.data.tokenizers import round_trip_doubt
from eoslab.score.errors import KINDS, error_kind
from eoslab.score.measure import Measurement, measure, scoring_set
from eoslab.score.scores import Scores


def score(output: Path, scoring: Scoring, data: Split, split: Path, decoded: list[Path]) -> None:
    """`decoded` has a file for each beam width, whose name begins `beam<width>-`."""
    scores = Scores(data)
    summary = read_json(split)
    tests = {domain: list(stream(split, domain)) for domain in DOMAINS}
    warnings = summary.pop("warnings", None)
    sample = tests["id"][:500] + tests["ood"][:500]
    if warnings is None:  # a split of release 0.1 was not checked
        warnings = round_trip_doubt(data.corpus.target_tokenizer, sample)
    summary.pop("checksums", None)
    scores.details.update({"split": summary, "by_length": {}, "bootstrap": {}, "warnings": warnings})
    language = scoring.language or data.corpus.target_tokenizer.language
    bleu = scoring.bleu_tokenizer or bleu_tokenizer(language, [example.reference for example in sample])
    scorer = Scorer(scores, scoring, data, summary["cutoff"], bleu)
    domains = {name: [name] for name in DOMAINS if tests[name]} | (
        {"test": list(DOMAINS)} if data.official else {}
    )
    for path in decoded:
        beam = path.name.partition("-")[0]
        limited = read_json(path.with_suffix(".limits.json"))
        warnings += [warning for warning in limited["warnings"] if warning not in warnings]
        for rule, saved in read_json(path).items():
            stop = rule if beam == "beam1" else f"{rule}_{beam}"
            for domain, parts in domains.items():
                outputs = [unspelled(text) for part in parts for text in saved[part]]
                scorer.add(stop, domain, outputs, [example for part in parts for example in tests[part]])
                if hits := limited["hits"].get(rule):
                    scores.add(domain, "hit_limit", sum(hits[part] for part in parts) / len(outputs), stop)
            if "valid" in saved:
                scorer.validate(stop, list(map(unspelled, saved["valid"])), validation(split, data.length_of))
        for domain, shares in limited["unknown"].items() if beam == "beam1" else ():
            for name, share in shares.items():
                scores.add(domain, name, share)
    scores.write(output)


@dataclass
class Scorer:
    scores: Scores
    scoring: Scoring
    data: Split
    cutoff: int
    bleu_tokenizer: str

    def _measure(self, stop: str, outputs: list[str], examples: list[Example]) -> dict[str, Measurement]:
        runs_on = stop in registry.stops and registry.stops[stop].window  # which it never does in a beam
        window = self.scoring.oracle_window if runs_on else None
        test = scoring_set(examples, self.data.corpus.target_tokenizer, window, self.bleu_tokenizer)
        references = [example.target for example in examples]
        return {name: measure(name, outputs, references, test) for name in self.scoring.metrics}

    def validate(self, stop: str, outputs: list[str], examples: list[Example]) -> None:
        """These scores decide the run's flags, and are in no table."""
        rows = self.scores.details.setdefault("validation", [])
        for name, found in self._measure(stop, outputs, examples).items():
            if found.value is not None:
                rows.append({"stop": stop, "domain": "valid", "metric": name, "value": found.value})

    def add(self, stop: str, domain: str, outputs: list[str], examples: list[Example]) -> None:
        scores = self.scores
        scoring = self.scoring
        measured = self._measure(stop, outputs, examples)
        for name, found in measured.items():
            scores.add(domain, name, found.value, stop)
            if found.signature:
                scores.details["signature"] = found.signature
        main = measured[scoring.metrics[0]]
        if domain in DOMAINS:
            lengths = np.array([example.length_of(self.data.length_of) for example in examples])
            scores.details["by_length"][f"{stop}/{domain}"] = main.by_length(lengths)
        if main.bootstrap and stop == roles.oracle() and domain == "ood":
            scores.details["bootstrap"][stop] = main.bootstrap()
        if "exact_match" in measured and domain == "ood":
            kept = measured["exact_match"].lengths
            self._break_down(
                stop, [text.split()[:n] for text, n in zip(outputs, kept, strict=True)], examples
            )
        scores.add(domain, "exact_length", np.mean(main.lengths == [e.length for e in examples]), stop)
        scores.add(domain, "output_length", main.lengths.mean(), stop)

    def _break_down(self, stop: str, outputs: list[list[str]], examples: list[Example]) -> None:
        if stop in (roles.own_stop(), roles.oracle()):
            kinds = [
                error_kind(output, e.target.split()) for output, e in zip(outputs, examples, strict=True)
            ]
            for kind in KINDS:
                self.scores.add("ood", f"error_{kind}", kinds.count(kind) / len(kinds), stop)
        for analysis in self.scoring.analyses:
            for name, value in registry.analyses[analysis].define(outputs, examples, self.data, self.cutoff):
                self.scores.add("ood", name, value, stop)
