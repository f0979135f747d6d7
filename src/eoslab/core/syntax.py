"""Syntax trees as plain values, in which comments, docstrings, layout and Python's version do not count."""

import ast
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


def plain(node: object) -> object:
    if isinstance(node, list):
        return [plain(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: plain(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
    return [type(node).__name__, fields]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def imported(nodes: Iterable[ast.AST], file: Path, root: Path) -> Iterator[Path]:
    """Where, under `root`, the modules that `nodes` import would lie, less `.py`."""
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Import):
            yield from (root.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            yield (package := base.joinpath(*(node.module or "").split(".")))
            yield from (package / alias.name for alias in node.names)


def closure(files: Iterable[Path], imports: Callable[[Path], set[Path]]) -> set[Path]:
    found = set()
    waiting = set(files)
    while waiting:
        found.add(file := waiting.pop())
        waiting |= imports(file) - found
    return found
