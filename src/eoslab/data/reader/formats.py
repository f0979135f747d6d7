"""From lines to rows. Each format yields a (source, target) for a row, or the reason that it has none."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

from eoslab.data.reader import columns
from eoslab.data.reader.lines import MAX_LINE, read_lines
from eoslab.errors import EoslabError
from eoslab.specs import Layout

Row = tuple[str, str] | str
Cells = tuple[int, list[str]]  # with the line on which they start
SCAN_LINE = re.compile(r"\s*IN:(.*?)\sOUT:(.*)", re.DOTALL)
HEAD = 200  # lines from which a layout is worked out
_TITLE_ROWS = 10


def aligned(paths: list[Path], sources: Iterable[str], targets: Iterable[str]) -> Iterator[Row]:
    for number, (source, target) in enumerate(zip_longest(sources, targets), 1):
        if (source is None or target is None) and (source or target).strip():
            short, long = paths if source is None else paths[::-1]
            raise EoslabError(f"{long}, line {number}: {short} has ended, so the files are not aligned.")
        yield source or "", target or ""


def scan(path: Path, lines: Iterable[str], layout: Layout) -> Iterator[Row]:
    started = False
    for number, line in enumerate(lines, 1):
        if found := SCAN_LINE.fullmatch(line):
            started = True
            yield found[1], found[2]
        elif not line.strip():
            yield "blank"
        elif not started and number <= _TITLE_ROWS and "OUT:" not in line:
            yield "title"
        else:
            raise EoslabError(f"{path}, line {number}: expected `IN: source OUT: target`.")


def jsonl(path: Path, lines: Iterable[str], layout: Layout) -> Iterator[Row]:
    keys: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            yield "blank"
            continue
        try:
            row = json.loads(line, parse_int=str, parse_float=str, parse_constant=str, strict=False)
        except (ValueError, RecursionError) as error:
            raise EoslabError(f"{path}, line {number}: not one JSON value on a line ({error}).") from None
        if isinstance(row, list):
            row = {str(index): value for index, value in enumerate(row, 1)}
        if not isinstance(row, dict):
            raise EoslabError(f"{path}, line {number}: expected a JSON object or array.")
        if isinstance(row.get("translation"), dict):  # as Hugging Face's translation data sets have it
            row = row["translation"]
        keys = keys or _json_keys(f"{path}, line {number}", list(row), layout)
        if row and not any(key in row for key in keys):
            raise EoslabError(f"{path}, line {number}: expected the keys {keys}, but found {list(row)}.")
        source, target = (_json_text(f"{path}, line {number}", row.get(key)) for key in keys)
        yield source, target


def _json_keys(place: str, keys: list[str], layout: Layout) -> list[str]:
    chosen = _numbered(layout) or columns.by_name(keys, layout.columns)
    if not chosen and len(keys) == 2 and not layout.columns:
        chosen = (0, 1)
    if not chosen or max(chosen) >= len(keys):
        raise EoslabError(f"{place}: which of the keys {keys} are the source and the target? Set `columns`.")
    return [keys[index] for index in chosen]


def _json_text(place: str, value: object) -> str:
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        value = " ".join(value)
    if isinstance(value, list | dict):
        raise EoslabError(f"{place}: expected text or a list of tokens, but found nested values.")
    text = json.dumps(value) if isinstance(value, bool) else str(value or "")
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise EoslabError(f"{place}: an escape stands for half of a surrogate pair, which is not text.")
    return text


def tsv(path: Path, lines: Iterator[str], layout: Layout) -> Iterator[Row]:
    delimiter = layout.delimiter or "\t"
    if not layout.format and _writer_quotes(read_lines(path, layout.encoding), delimiter):
        return _table(path, _quoted(path, lines, delimiter), layout)
    return _table(path, enumerate((line.rstrip("\r\n").split(delimiter) for line in lines), 1), layout)


def _writer_quotes(lines: Iterable[str], delimiter: str) -> bool:
    """Whether quotes are a spreadsheet's or R's rather than the text's.

    They are if every quote is part of a well-quoted cell, and some are doubled or every cell is quoted.
    """
    doubled, quoted, plain = False, 0, False
    for line in lines:
        if plain and '"' not in line:
            continue
        for cell in filter(None, line.rstrip("\r\n").split(delimiter)):
            if '"' not in cell:
                plain = True
            elif len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', ""):
                doubled, quoted = doubled or '""' in cell[1:-1], quoted + 1
            else:
                return False
    return doubled or (quoted > 2 and not plain)


def comma_separated(path: Path, lines: Iterator[str], layout: Layout) -> Iterator[Row]:
    head = list(islice(lines, HEAD))
    declared = re.fullmatch(r"sep=(.)[\r\n]*", head[0]) if head else None  # Excel's hint
    delimiter = layout.delimiter or (declared[1] if declared else _delimiter(path, head, layout))
    return _table(path, _quoted(path, chain(head, lines), delimiter), layout)


def _delimiter(path: Path, head: list[str], layout: Layout) -> str:
    """The one under which there is a header, or else under which most rows are equally wide."""
    csv.field_size_limit(MAX_LINE)
    fit = {}
    for delimiter in ",;\t|":
        rows: list[list[str]] = []
        with suppress(csv.Error):  # the rows before the fault still count, and reading reports it
            rows.extend(row for row in csv.reader(head, delimiter=delimiter, strict=True) if any(row))
        headed = any(columns.by_name(row, layout.columns) for row in rows[:_TITLE_ROWS])
        fit[delimiter] = headed, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    best, second = sorted(fit, key=fit.__getitem__, reverse=True)[:2]
    if fit[best] == fit[second] and fit[best][1]:
        raise EoslabError(
            f"{path}, line 1: {best!r} and {second!r} both fit. Add a header, or set `delimiter`."
        )
    return best


def _quoted(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Cells]:
    csv.field_size_limit(MAX_LINE)
    reader, start = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise EoslabError(
            f"{path}, line {start}: broken quoting ({error}). Quote the cell and double the quotes inside it."
        ) from None


def _numbered(layout: Layout) -> tuple[int, int] | None:
    source, target = layout.columns or (None, None)
    return (source - 1, target - 1) if isinstance(source, int) and isinstance(target, int) else None


def _table(path: Path, rows: Iterator[Cells], layout: Layout) -> Iterator[Row]:
    head = list(islice(rows, HEAD))
    filled = [(number, cells) for number, cells in head if sum(bool(cell.strip()) for cell in cells) > 1]
    if not filled and any("".join(cells).strip() for _, cells in head):
        raise EoslabError(
            f"{path}, line 1: no row has two columns. Add a target file, or set `format` or `delimiter`."
        )
    width = max(Counter(len(cells) for _, cells in filled).most_common(1) or [(2, 0)])[0]
    header_line, named = _header(filled, width, layout)
    header = dict(filled).get(header_line)
    width = len(header) if header else width
    source, target = _numbered(layout) or named or _unnamed(path, filled, layout)
    if filled and max(source, target) >= max(len(cells) for _, cells in filled):
        raise EoslabError(
            f"{path}, line {filled[0][0]}: `columns` is {layout.columns}, but rows have {width}."
        )
    for number, cells in chain(head, rows):
        if number <= header_line and "".join(cells).strip():
            yield "header" if number == header_line else "title"
        elif len(cells) > width and not layout.columns and "".join(cells[width:]).strip():
            raise EoslabError(
                f"{path}, line {number}: {len(cells)} cells where other rows have {width}. If the text holds "
                "the delimiter, mend the row; to ignore extra cells, set `columns`."
            )
        elif cells == header:
            yield "header"  # repeated where files were joined
        else:
            cells = cells + [""] * (max(source, target) + 1 - len(cells))
            yield cells[source], cells[target]


def _header(filled: list[Cells], width: int, layout: Layout) -> tuple[int, tuple[int, int] | None]:
    """The header's line, or 0, and the columns that it names."""
    if layout.header is not False:
        for number, cells in filled[:_TITLE_ROWS]:
            if named := columns.by_name(cells, layout.columns):
                return number, named
            if len(cells) == width and all(cell.strip() for cell in cells):  # a full row is no title
                return number if layout.header else 0, None
    return 0, None


def _unnamed(path: Path, filled: list[Cells], layout: Layout) -> tuple[int, int]:
    if not filled:
        return 0, 1
    place = f"{path}, line {filled[0][0]}"
    if layout.columns:
        raise EoslabError(f"{place}: no header has the columns {list(layout.columns)}; found {filled[0][1]}.")
    rows = [cells for _, cells in filled[1:] or filled]
    used = sorted({index for cells in rows for index, cell in enumerate(cells) if cell.strip()})
    numbers = [
        all(re.fullmatch(r"[\d.\s]*", "".join(row[index : index + 1])) for row in rows) for index in used
    ]
    if len(used) > 2 and any(numbers[:2]):
        raise EoslabError(
            f"{place}: of {len(used)} columns, the first two may hold ids. "
            "Add a header with `source` and `target`, or set `columns`."
        )
    return used[0], used[1]
