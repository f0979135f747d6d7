"""The files that prepared and split corpora are kept in."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from eoslab.files import read_rows


class Example(NamedTuple):
    """Tokens are joined by spaces. `reference` is the target as the corpus spelled it."""

    source: str
    target: str
    reference: str

    @property
    def length(self) -> int:
        return self.target.count(" ") + 1


def stream(summary: Path, part: str) -> Iterator[Example]:
    """The examples of one part, which lie beside the `summary` of their corpus or split."""
    return (Example(*row) for row in read_rows(summary.with_name(f"{part}.jsonl")))
