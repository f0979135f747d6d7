"""From files to pairs, with every row accounted for."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from eoslab.data.reader import columns, formats
from eoslab.data.reader.lines import read_lines
from eoslab.data.tally import Tally
from eoslab.errors import EoslabError
from eoslab.specs import Layout

_FORMATS = {"tsv": formats.tsv, "csv": formats.comma_separated, "jsonl": formats.jsonl, "scan": formats.scan}
_SUFFIXES = {
    ".tsv": "tsv",
    ".tab": "tsv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def read_pairs(paths: Sequence[Path], layout: Layout, tally: Tally) -> Iterator[tuple[str, str]]:
    """Stream the pairs of one file, or of a source file and a target file."""
    kept = 0
    for row in _rows(list(paths), layout):
        tally.lines += 1
        if isinstance(row, str):
            tally.dropped[row] += 1
            continue
        source, target = clean(row[0]), clean(row[1])
        if source and target:
            tally.pairs, kept = tally.pairs + 1, kept + 1
            yield source, target
        else:
            tally.dropped["no_target" if source else "no_source" if target else "blank"] += 1
    if not kept:
        dropped = f" (dropped: {dict(tally.dropped)})" if tally.dropped else ""
        raise EoslabError(f"{paths[0]} holds no pair of a source and a target{dropped}.")


def _rows(paths: list[Path], layout: Layout) -> Iterator[formats.Row]:
    streams = [read_lines(path, layout.encoding) for path in paths]
    if len(paths) == 2:
        return formats.aligned(paths, *streams)
    head = list(islice(streams[0], formats.HEAD))
    return _FORMATS[layout.format or _format(paths[0], head)](paths[0], chain(head, streams[0]), layout)


def _format(path: Path, head: list[str]) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    lines = [line.strip(" \r\n") for line in head if line.strip()]
    headers = (columns.by_name(line.split(delimiter), None) for line in lines[:10] for delimiter in ",;")
    if _SUFFIXES.get(suffix, "tsv") == "tsv" and not any("\t" in line for line in lines) and any(headers):
        return "csv"  # saved by a spreadsheet under the old name
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if 2 * sum(bool(formats.SCAN_LINE.fullmatch(line)) for line in lines) >= max(len(lines), 1):
        return "scan"
    if lines and all(line[0] + line[-1] == "{}" and "\t" not in line for line in lines):
        return "jsonl"
    return "tsv"
