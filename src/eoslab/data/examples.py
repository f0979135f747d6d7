"""The files that prepared and split corpora are kept in."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from eoslab.core.files import damaged, read_json, read_rows, sha256, write_rows

_JUDGED = 1100  # examples at most


class Example(NamedTuple):
    """Tokens are joined by spaces. `reference` is the target as the corpus spelled it."""

    source: str
    target: str
    reference: str

    @property
    def length(self) -> int:
        return self.target.count(" ") + 1

    def length_of(self, side: str) -> int:
        return self.length if side == "target" else self.source.count(" ") + 1


def store(summary: Path, part: str, examples: Iterable[Example]) -> str:
    """Write one part beside the `summary` of its corpus or split. Returns the checksum for that to hold."""
    write_rows(path := summary.with_name(f"{part}.jsonl"), examples)
    return sha256(path)


def stream(summary: Path, part: str) -> Iterator[Example]:
    """The examples of one part, once it is known to be as it was written."""
    path = summary.with_name(f"{part}.jsonl")
    facts = read_json(summary)
    if "checksums" in facts:
        if path.exists() and sha256(path) != facts["checksums"][part]:
            raise damaged(path, "its checksum does not match")
    elif (found := sum(1 for _ in read_rows(path))) != (expected := _count(facts, part)):
        raise damaged(path, f"it has {found} of its {expected} rows")
    return (Example(*row) for row in read_rows(path))


def _count(facts: dict[str, Any], part: str) -> int:
    """Release 0.1 kept no checksums."""
    if "parts" in facts:
        if part == "valid" and part not in facts["parts"]:  # the in-domain set served as both
            part = "id"
        return facts["parts"].get(part, 0)
    return facts.get(part, {}).get("pairs", 0)


def validation(summary: Path, side: str) -> list[Example]:
    """The examples by which a run is judged: those for validation that have a training length.

    If all of those are longer, some training examples stand in.
    """
    cutoff = read_json(summary)["cutoff"]
    short = (example for example in stream(summary, "valid") if example.length_of(side) <= cutoff)
    return list(islice(short, _JUDGED)) or list(islice(stream(summary, "train"), _JUDGED))


def validates_on_id(summary: Path) -> bool:
    """Whether the in-domain test set is the validation set."""
    return "valid" not in read_json(summary)["parts"]
