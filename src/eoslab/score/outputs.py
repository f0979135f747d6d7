"""Scores a run's saved outputs."""

from collections.abc import Sequence
from pathlib import Path

from eoslab.core.files import read_json
from eoslab.core.specs.data import Split
from eoslab.core.specs.evaluation import DOMAINS, Scoring, stop_name
from eoslab.core.vocabulary import unspelled
from eoslab.data.examples import Example
from eoslab.data.scored_sets import scored_sets
from eoslab.data.tokenizers import round_trip_doubt
from eoslab.score.scorer import Scorer
from eoslab.score.scores import Scores


def stop_of(decoded: Path, rule: str) -> str:
    """The `stop` column for a rule of a file whose name begins `beam<width>-`."""
    width = decoded.name.partition("-")[0].removeprefix("beam")
    return stop_name(rule, int(width))


def sets_of(
    saved: dict[str, dict[str, list[str]]], split: Path, named: Sequence[Path], side: str
) -> dict[str, list[Example]]:
    """The examples behind a file of outputs, by domain."""
    return scored_sets(split, named, side, tests=any("id" in parts for parts in saved.values()))


def score(
    output: Path, scoring: Scoring, data: Split, split: Path, decoded: list[Path], named: Sequence[Path] = ()
) -> None:
    """`decoded` has a file for each beam width, and `named` the summary of each named test."""
    scores = Scores(data)
    summary = read_json(split)
    sets = sets_of(read_json(decoded[0]), split, named, data.length_of)
    sample = [example for examples in sets.values() for example in examples[:500]]
    warnings = summary.pop("warnings", None)
    if warnings is None:  # a split of release 0.1 was not checked
        warnings = round_trip_doubt(data.corpus.target_tokenizer, sample)
    warnings += [warning for path in named for warning in read_json(path)["warnings"]]
    summary.pop("checksums", None)
    scores.details.update({"split": summary, "by_length": {}, "bootstrap": {}, "sizes": {}})
    scorer = Scorer(scoring, data, sample)
    domains = {name: [name] for name, examples in sets.items() if examples}
    if data.official and data.corpus.test_checksums and "id" in sets:
        domains["test"] = list(DOMAINS)
    for path in decoded:
        limited = read_json(path.with_suffix(".limits.json"))
        warnings += limited["warnings"]
        for rule, saved in read_json(path).items():
            stop = stop_of(path, rule)
            for domain, parts in domains.items():
                outputs = [unspelled(text) for part in parts for text in saved[part]]
                scorer.add(
                    scores, stop, domain, outputs, [example for part in parts for example in sets[part]]
                )
                if hits := limited["hits"].get(rule):
                    scores.add(domain, "hit_limit", sum(hits[part] for part in parts) / len(outputs), stop)
        for domain, shares in limited["unknown"].items() if path == decoded[0] else ():
            for name, share in shares.items():
                scores.add(domain, name, share)
    scores.details["warnings"] = list(dict.fromkeys(warnings + scorer.warnings))
    scores.write(output)
