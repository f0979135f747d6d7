"""Scores any system's output file against a reference file."""

from pathlib import Path

import numpy as np

from eoslab.data.reader.lines import read_lines
from eoslab.data.reader.pairs import clean
from eoslab.errors import EoslabError
from eoslab.score import bleu
from eoslab.specs import Scoring, Tokenizer


def score_files(
    hyp: Path, ref: Path, scoring: Scoring, oracle: bool, encoding: str | None
) -> dict[str, object]:
    outputs, references = ([clean(line) for line in read_lines(path, encoding)] for path in (hyp, ref))
    while references and not references[-1]:
        references.pop()
    while len(outputs) > len(references) and not outputs[-1]:
        outputs.pop()
    if not references:
        raise EoslabError(f"{ref} has no references.")
    if len(outputs) != len(references):
        raise EoslabError(
            f"{hyp} has {len(outputs)} lines but {ref} has {len(references)}, so from line "
            f"{min(len(outputs), len(references)) + 1} they cannot be paired. An empty output needs its line."
        )
    if "" in references:
        raise EoslabError(f"{ref}, line {references.index('') + 1}: the reference is empty.")
    pairs = [
        (output.split(), reference.split()) for output, reference in zip(outputs, references, strict=True)
    ]
    result: dict[str, object] = {"metric": scoring.metric, "oracle": oracle, "lines": len(pairs)}
    if scoring.metric == "exact_match":
        right = [(output[: len(gold)] if oracle else output) == gold for output, gold in pairs]
        return {"value": sum(right) / len(right)} | result
    statistics = [
        bleu.oracle(output, " ".join(gold), len(gold), scoring.oracle_window, Tokenizer())[1]
        if oracle
        else bleu.Matcher(" ".join(gold)).statistics(" ".join(output))
        for output, gold in pairs
    ]
    return {"value": bleu.corpus_bleu(np.array(statistics))} | result | {"signature": bleu.signature()}
