"""Makes the examples of a named test."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json, write_json
from eoslab.core.progress import warn
from eoslab.core.specs.data import Test
from eoslab.data.drawn import TEST_SIZE, Drawer
from eoslab.data.examples import Example, store, stream
from eoslab.data.words import coverage


def drawn(spec: Test) -> list[Example]:
    assert spec.lengths
    return Drawer(spec.split.corpus).sample(spec.purpose, spec.lengths, spec.size or TEST_SIZE)


def _chosen(name: str, spec: Test, pool: list[Example]) -> list[Example]:
    lengths = [example.length_of(spec.split.length_of) for example in pool]
    shortest, longest = spec.lengths or (0, max(lengths, default=0))
    pattern = re.compile(spec.pattern or "")
    chosen = [
        one
        for one, n in zip(pool, lengths, strict=True)
        if shortest <= n <= longest and pattern.search(one.source)
    ]
    if not chosen:
        held = f"have lengths from {min(lengths)} to {max(lengths)}" if pool else "number none"
        raise EoslabError(f"The test {name} has no examples. Those that it could take {held}.")
    return [chosen[row] for row in sorted(np.random.default_rng(0).permutation(len(chosen))[: spec.size])]


def make_test(
    output: Path,
    name: str,
    spec: Test,
    split: Path,
    corpus: Path | None = None,
    vocabularies: Sequence[int] = (),
) -> None:
    """`corpus` is the summary of the prepared one that it takes its examples from, if there is one."""
    warnings = []
    if spec.origin == "task":
        examples = drawn(spec)
    elif corpus:
        examples = _chosen(name, spec, list(stream(corpus, "pairs")))
        warnings += read_json(corpus)["warnings"]
        trained = {example.source for example in stream(split, "train")}
        if repeated := sum(example.source in trained for example in examples):
            warnings.append(f"{repeated} pairs of the test {name} have a source that is in training too.")
    else:
        examples = _chosen(name, spec, [*stream(split, "id"), *stream(split, "ood")])
    checksums = {"examples": store(output, "examples", examples)}
    write_json(output, {"name": name, "checksums": checksums, "warnings": warnings})
    warn(*warnings, *coverage(spec.split, split, vocabularies, examples))
