"""Hashes the code that a job runs, since Snakemake does not look inside imported modules."""

import ast
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from eoslab.specs import digest

_ROOT = Path(__file__).resolve().parents[2]
# These cannot change a result: specs are hashed by value, and the rest only move data about.
_PLUMBING = {f"eoslab.{name}" for name in ("errors", "files", "progress", "provenance", "specs")} | {
    "eoslab.models.opennmt.install",
    "eoslab.train.checkpoint",
    "eoslab.train.record",
}


def _path(module: str) -> Path:
    return _ROOT / f"{module.replace('.', '/')}.py"


@cache
def _parsed(module: str) -> tuple[str, frozenset[str]]:
    """A hash that ignores comments, docstrings and layout, and the package's modules that it imports.

    A data file counts too if the module names it in a string and it lies in the same folder.
    """
    path = _path(module)
    tree, imported, data = ast.parse(path.read_bytes()), set(), {}
    beside = {
        file.name for file in path.parent.iterdir() if file.suffix not in (".py", "") and file.is_file()
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
        elif isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(filter(None, [*module.split(".")[: -node.level or 0], node.module]))
            imported |= {package, *(f"{package}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and node.value in beside:
            data[str(node.value)] = path.with_name(str(node.value)).read_text(encoding="utf-8")
    ours = {name for name in imported if name.startswith("eoslab.") and _path(name).is_file()}
    return digest([ast.unparse(tree), data]), frozenset(ours - _PLUMBING)


def closure(modules: Iterable[str]) -> set[str]:
    found, waiting = set(), set(modules)
    while waiting:
        found.add(module := waiting.pop())
        waiting |= _parsed(module)[1] - found
    return found


@cache
def fingerprint(*modules: str) -> str:
    """A hash of `modules` and all of the package that they import."""
    return digest({module: _parsed(module)[0] for module in closure(modules)})
