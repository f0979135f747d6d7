"""Writes each table as Markdown, CSV and LaTeX."""

import re
from pathlib import Path

from tabulate import tabulate

from eoslab.aggregate.csv_files import write_csv
from eoslab.aggregate.results import Key, Results
from eoslab.files import write_text
from eoslab.report import cells
from eoslab.report.tables import LEGEND, Table, further_tables, main_tables

_CSV = (*Key._fields, "median", "min", "max", "seeds", "seeds_expected", "recipe", "data", "paper")
_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's \\ it would be read as an option
    "*": "{*}",
    "Δ": r"$\Delta$",
    "²": "$^2$",
    "\n": " ",
}


def _grid(table: Table) -> list[list[str]]:
    body = [[*labels, cells.row_basis(row), *(cells.text(c, row) for c in row)] for labels, row in table.rows]
    return [[*table.labels, "Recipe", *table.columns], *body]


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*<>|&$~#]|(?<!\w)_|_(?!\w)|\](?=[(\[:])", r"\\\g<0>", " ".join(text.split()))


def markdown(table: Table) -> str:
    header, *body = ([_markdown_text(text) for text in row] for row in _grid(table))
    parts = [f"## {_markdown_text(table.title)}", tabulate(body, header, "github", disable_numparse=True)]
    return "\n\n".join([*parts, *table.notes]) + "\n"


def latex(table: Table) -> str:
    """Needs the booktabs package."""
    escapes = str.maketrans(_LATEX)
    header, *body = (" & ".join(text.translate(escapes) for text in row) + r" \\" for row in _grid(table))
    caption = " ".join([f"{table.title}.", LEGEND, *table.notes]).translate(escapes)
    columns = "l" * len(_grid(table)[0])
    lines = [
        r"\begin{table}",
        r"\centering\scriptsize",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{columns}}}",
    ]
    lines += [r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _csv_rows(table: Table) -> list[dict[str, object]]:
    return [
        cell.key._asdict()
        | {
            "median": cell.median,
            "min": min(cell.values.values(), default=None),
            "max": max(cell.values.values(), default=None),
            "seeds": len(cell.values),
            "seeds_expected": cell.expected,
            "recipe": cell.recipe,
            "data": cell.data,
            "paper": cell.paper,
        }
        for _, row in table.rows
        for cell in row
    ]


def write_tables(output: Path, metrics: Path) -> None:
    results = Results(metrics.parent)
    main, further = main_tables(results), further_tables(results)
    for table in main + further:
        write_text(output / f"{table.name}.md", f"{markdown(table)}\n{LEGEND}\n")
        write_text(output / f"{table.name}.tex", latex(table))
        write_csv(output / f"{table.name}.csv", _CSV, _csv_rows(table))
    also = [f"Beyond the paper: {', '.join(f'{table.name}.md' for table in further)}.\n"] if further else []
    write_text(output / "README.md", "\n".join([*map(markdown, main), f"{LEGEND}\n", *also]))
