"""Scores any system's output file against a reference file."""

from pathlib import Path

from eoslab.data.examples import Example
from eoslab.data.reader.lines import read_lines
from eoslab.data.reader.pairs import clean
from eoslab.errors import EoslabError
from eoslab.score.measure import judged, measure
from eoslab.specs import Tokenizer


def score_files(
    hyp: Path, ref: Path, metric: str, window: int | None, encoding: str | None
) -> dict[str, object]:
    """With a `window`, the oracle cuts each output."""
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
    test = judged([Example("", "", text) for text in references], Tokenizer(), window)
    found = measure(metric, [text.split() for text in outputs], [text.split() for text in references], test)
    result = {"value": found.value, "metric": metric, "oracle": window is not None, "lines": len(outputs)}
    return result | ({"signature": found.signature} if found.signature else {})
