"""The files that prepared and split corpora are kept in."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from eoslab.core.files import damaged, read_json, read_rows, sha256, write_rows


class Example(NamedTuple):
    """Tokens are joined by spaces. `reference` is the target as the corpus spelled it."""

    source: str
    target: str
    reference: str
    size: int = 0  # its length in its task's own unit, if it was drawn by length
    extra: Sequence[str] = ()  # the cells of the `extra_columns`

    @property
    def length(self) -> int:
        return self.target.count(" ") + 1

    def length_of(self, side: str) -> int:
        if self.size:
            return self.size
        return self.length if side == "target" else self.source.count(" ") + 1


def store(summary: Path, part: str, examples: Iterable[Example]) -> str:
    """Write one part beside the `summary` of its corpus or split. Returns the checksum for that to hold."""
    rows = (example if example.size or example.extra else example[:3] for example in examples)
    write_rows(path := summary.with_name(f"{part}.jsonl"), rows)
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
