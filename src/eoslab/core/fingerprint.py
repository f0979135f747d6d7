"""Hashes code, since Snakemake does not look inside imported modules.

The hashes are of syntax trees, so comments, docstrings, layout and Python's version do not count.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from eoslab.core.plugins import Origin
from eoslab.core.specs.base import digest

_ROOT = Path(__file__).resolve().parents[2]
# These cannot change a result: specs are hashed by value, and the rest only move data about.
_PLUMBING = {
    *(path for path in _ROOT.glob("eoslab/core/**/*.py") if path.stem not in ("part_inputs", "vocabulary")),
    _ROOT / "eoslab/models/opennmt/install.py",
    _ROOT / "eoslab/train/checkpoint.py",
    _ROOT / "eoslab/train/record.py",
}


def _plain(node: object) -> object:
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
    return [type(node).__name__, fields]


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imported(nodes: Iterable[ast.AST], file: Path, root: Path) -> Iterator[Path]:
    """Where, under `root`, the modules that `nodes` import would lie, less `.py`."""
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        if isinstance(node, ast.Import):
            yield from (root.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else root
            yield (package := base.joinpath(*(node.module or "").split(".")))
            yield from (package / alias.name for alias in node.names)


def _closure(files: Iterable[Path], imports: Callable[[Path], set[Path]]) -> set[Path]:
    found = set()
    waiting = set(files)
    while waiting:
        found.add(file := waiting.pop())
        waiting |= imports(file) - found
    return found


@cache
def _own_module(file: Path) -> tuple[str, set[Path]]:
    """A module's hash, with any data file that it names beside it, and the modules of eoslab it imports."""
    tree = ast.parse(file.read_bytes())
    nodes = list(ast.walk(tree))
    named = {node.value for node in nodes if isinstance(node, ast.Constant)}
    data = [path for path in sorted(file.parent.glob("*.*")) if path.name in named]
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {path.with_suffix(".py") for path in _imported(imports, file, _ROOT)}
    ours = {path for path in modules if path.is_relative_to(_ROOT / "eoslab") and path.is_file()}
    return digest([_plain(tree), [path.read_text(encoding="utf-8") for path in data]]), ours - _PLUMBING


def own_files(modules: Iterable[str]) -> set[Path]:
    """These of eoslab's modules, and all of eoslab that they import."""
    files = (_ROOT / f"{module.replace('.', '/')}.py" for module in modules)
    return _closure(files, lambda file: _own_module(file)[1])


@cache
def of_modules(*modules: str) -> str:
    return digest(sorted(_own_module(file)[0] for file in own_files(modules)))


@cache
def of_plugin(origin: Origin) -> str:
    """A hash of a user's part: its statement, those that it needs, and their imports of the user's own."""
    module = origin.file.parent if origin.file.stem == "__init__" else origin.file
    root = module.parents[origin.module.count(".")]
    # An installed module lies beside other libraries, which are no part of it.
    installed = root.name in ("site-packages", "dist-packages")
    home = root / origin.module.partition(".")[0] if installed else root

    def imports(nodes: Iterable[ast.AST], file: Path) -> set[Path]:
        stems = [stem for stem in _imported(nodes, file, root) if stem.is_relative_to(home)]
        paths = {path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py")}
        return {path for path in paths if path.is_file() and not path.is_relative_to(_ROOT / "eoslab")}

    def tree(file: Path) -> ast.Module:
        return ast.parse(file.read_bytes())

    statements = _needed(tree(origin.file).body, origin.line)
    helpers = _closure(imports(statements, origin.file), lambda file: imports([tree(file)], file))
    return digest([_plain(statements), sorted(digest(_plain(tree(file))) for file in helpers)])


def _needed(body: list[ast.stmt], line: int) -> list[ast.stmt]:
    """The statement at `line`, whatever may have side effects, and the definitions that those name."""
    kept = {next((s for s in body if line <= (s.end_lineno or 0)), body[-1])}
    kept |= {statement for statement in body if not _defined(statement)}
    while True:
        used = {node.id for one in kept for node in ast.walk(one) if isinstance(node, ast.Name)}
        dynamic = used & {"globals", "eval", "exec", "vars"}
        if not (more := {s for s in body if dynamic or _defined(s) & used} - kept):
            break
        kept |= more
    for call in (call for statement in kept for call in _registrations(statement)):
        call.keywords = [keyword for keyword in call.keywords if keyword.arg != "title"]
    return [statement for statement in body if statement in kept]


def _registrations(statement: ast.stmt) -> list[ast.Call]:
    kinds = ("task", "condition", "stop", "metric", "model", "positions", "mixer")
    calls = (node for node in getattr(statement, "decorator_list", ()) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).removeprefix("eoslab.") in kinds]


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a statement defines, if that is all that it does."""
    match statement:
        case ast.If() if ast.unparse(statement.test) == "__name__ == '__main__'":
            return {"__main__"}
        case ast.FunctionDef() | ast.ClassDef():
            plain = len(statement.decorator_list) == len(_registrations(statement))
            return {statement.name} if plain else set()
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return {name}
        case ast.Import() | ast.ImportFrom():
            names = {(alias.asname or alias.name).partition(".")[0] for alias in statement.names}
            return set() if "*" in names else names
    return set()
