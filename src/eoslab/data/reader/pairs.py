"""From files to pairs, with every row accounted for."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from eoslab.core.errors import EoslabError
from eoslab.core.specs.data import Layout
from eoslab.data.reader import columns, documents, formats, tables
from eoslab.data.reader.lines import PACKED, detect_encoding, doubt, is_parquet
from eoslab.data.tally import Tally

_FORMATS = {
    "tsv": tables.tsv,
    "csv": tables.comma_separated,
    "bars": tables.bars,
    "jsonl": documents.json_lines,
    "json": documents.json_document,
    "tmx": documents.tmx,
    "scan": formats.scan,
    "parquet": documents.parquet,
}
_SUFFIXES = {f".{name}": name for name in ("tsv", "csv", "jsonl", "json", "tmx")} | {
    ".tab": "tsv",
    ".ndjson": "jsonl",
}
_MARKUP = {
    r"<(srcset|refset|tstset|mteval)\b": "WMT's SGML",
    r"<xliff\b": "XLIFF",
    r"<\?xml\b": "XML, and not TMX",
    r"(?i)<!doctype html": "an HTML page",
}


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def read_pairs(paths: Sequence[Path], layout: Layout, tally: Tally) -> Iterator[tuple[str, ...]]:
    """Stream the pairs of one file, or of a source file and a target file, each with its extra cells."""
    kept = 0
    for row in _rows([opened(path, layout, tally) for path in paths]):
        tally.lines += 1
        if isinstance(row, str):
            tally.dropped[row] += 1
            continue
        source = clean(row[0])
        target = clean(row[1])
        if source and target:
            tally.pairs += 1
            kept += 1
            yield source, target, *map(clean, row[2:])
        else:
            tally.dropped["no_target" if source else "no_source" if target else "blank"] += 1
    tally.warn_of_losses(paths[0].name, ("no_source", "no_target"))
    if not kept:
        dropped = f" (dropped: {dict(tally.dropped)})" if tally.dropped else ""
        raise EoslabError(f"{paths[0]} holds no pair of a source and a target{dropped}.")


def read_targets(file: formats.File) -> Iterator[tuple[str, str]]:
    """Each row of a corpus file, empty targets included. Plain text gives a target a line, with no source."""
    layout = file.layout
    kind = layout.format or format_of(file)
    head = (
        [line for line in islice(file.lines(), formats.HEAD) if line.strip()]
        if kind in ("tsv", "csv")
        else []
    )
    if layout.format or layout.columns:
        is_table = True
    elif format_by_name(file.path):  # a `.tsv` or `.csv` file may have just the one column
        marks = "\t" if kind == "tsv" else "[,;|\t]"
        is_table = not head or all(re.search(marks, line) for line in head[:10])
        is_table = is_table or any(_heads_columns(line, marks, file) for line in head[: formats.TITLE_ROWS])
        if not is_table and columns.is_lone_name(head[0], file.output_column):
            return tables.one_column(file, quoted=kind == "csv")
    elif file.output_column:
        is_table = True
    else:  # outputs may well look like JSON, or hold a stray tab or comma
        is_table = kind in ("scan", "tmx") or (
            len(head) > 1 and all("\t" in line.strip(" ") for line in head)
        )
    if not is_table:
        return (("", line) for line in file.lines())
    return ((row[0], row[1]) for row in _FORMATS[kind](file) if not isinstance(row, str))


def _heads_columns(line: str, marks: str, file: formats.File) -> bool:
    cells = re.split(marks, line.strip())
    return len(cells) > 1 and bool(file.named_columns(cells))


def opened(path: Path, layout: Layout, tally: Tally) -> formats.File:
    if is_parquet(path):
        return formats.File(path, layout.model_copy(update={"format": "parquet"}), "utf-8", tally.warnings)
    encoding = layout.encoding or detect_encoding(path)
    tally.encodings.append(encoding)
    tally.warnings += [] if layout.encoding else doubt(path, encoding)
    return formats.File(path, layout, encoding, tally.warnings)


def _rows(files: list[formats.File]) -> Iterator[formats.Row]:
    found = [file.layout.format or format_of(file) for file in files]
    if len(files) == 2:
        return formats.aligned([file.path for file in files], *(file.lines() for file in files))
    return _FORMATS[found[0]](files[0])


def format_by_name(path: Path) -> str | None:
    name = Path(path.name.lower())
    return _SUFFIXES.get((name.with_suffix("") if name.suffix in PACKED else name).suffix)


def format_of(file: formats.File) -> str:
    named = format_by_name(file.path)
    head = list[str]()
    with suppress(EoslabError):  # a document may be one long line, and any other fault is met again
        head.extend(islice(file.lines(), formats.HEAD))
    lines = [line.strip(" \r\n") for line in head if line.strip()]
    tabs = any("\t" in line.strip() for line in lines)
    start = "\n".join(lines[:5]).lstrip()

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.search(line)) for line in lines) >= max(len(lines), 1)

    if not named and start.startswith("<") and "<tmx" in start:
        return "tmx"
    for pattern, kind in _MARKUP.items():
        if not named and re.match(pattern, start):
            raise EoslabError(
                f"{file.path} is {kind}, which eoslab does not read. Save its text a sentence a line."
            )
    csv_header = any(columns.by_name(line.split(mark), None) for line in lines[:10] for mark in ",;")
    if named in (None, "tsv") and csv_header and not any("\t" in line for line in lines):
        return "csv"  # saved by a spreadsheet under the old name
    if named in (None, "tsv") and most(formats.BARS) and not most(re.compile("\t")):
        return "bars"
    if named == "json" and len(lines) > 1 and all(line[0] + line[-1] in ("{}", "[]") for line in lines):
        return "jsonl"
    if named:
        return named
    if most(re.compile(f"^{formats.SCAN_LINE.pattern}", re.DOTALL)):
        return "scan"
    if len(lines) > 1 and not tabs and all(line[0] + line[-1] == "{}" for line in lines):
        return "jsonl"
    return "json" if not tabs and re.match(r'\[\s*[\[{]|\{\s*"', start) else "tsv"
