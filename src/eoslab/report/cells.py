"""A cell as words."""

from eoslab.aggregate.results import Cell


def number(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}"  # adding zero turns -0.0 into 0.0


def headline(cell: Cell) -> str:
    if cell.median is not None:
        return number(cell.median)
    return "not run" if not cell.expected else "n/a" if cell.finished == cell.expected else "missing"


def spread(cell: Cell) -> str:
    if not cell.values:
        return ""
    values = cell.values.values()
    seeds = f"n={len(values)}" + (f"/{cell.expected}" if cell.finished < cell.expected else "")
    return f"[{number(min(values))}, {number(max(values))}] {seeds}" if len(values) > 1 else seeds


def in_paper(cell: Cell) -> str:
    return "" if cell.paper is None else f"paper {number(cell.paper)}"


def row_basis(cells: list[Cell]) -> str:
    return next((cell.basis for cell in cells if cell.basis), "")


def text(cell: Cell, row: list[Cell]) -> str:
    """The cell's recipe is named only where it is not the row's."""
    own = f"({cell.basis})" if cell.basis not in ("", row_basis(row)) else ""
    return "; ".join(
        filter(None, [" ".join(filter(None, [headline(cell), spread(cell), own])), in_paper(cell)])
    )
