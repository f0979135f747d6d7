"""The formats with a pair on each line. Every format yields rows: a pair, or why there is none."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from eoslab.core.errors import EoslabError
from eoslab.core.specs.data import Layout
from eoslab.data.reader.lines import read_lines

Row = tuple[str, str] | str
SCAN_LINE = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.DOTALL)
BARS = re.compile(r"(?<!\S)\|\|\|(?!\S)")
HEAD = 200  # lines from which a layout is worked out
TITLE_ROWS = 10


@dataclass(frozen=True)
class File:
    path: Path
    layout: Layout
    encoding: str
    warnings: list[str]  # to add to

    def lines(self) -> Iterator[str]:
        return read_lines(self.path, self.encoding)


def aligned(paths: list[Path], sources: Iterable[str], targets: Iterable[str]) -> Iterator[Row]:
    for number, (source, target) in enumerate(zip_longest(sources, targets), 1):
        if (source is None or target is None) and (source or target).strip():
            short, long = paths if source is None else paths[::-1]
            raise EoslabError(f"{long}, line {number}: {short} has ended, so the files are not aligned.")
        yield source or "", target or ""


def scan(file: File) -> Iterator[Row]:
    started = False
    for number, line in enumerate(file.lines(), 1):
        if found := SCAN_LINE.fullmatch(line):
            started = True
            yield found[1], found[2]
        elif not line.strip():
            yield "blank"
        elif not started and number <= TITLE_ROWS and "OUT:" not in line:
            yield "title"
        else:
            raise EoslabError(f"{file.path}, line {number}: expected `IN: source OUT: target`.")
