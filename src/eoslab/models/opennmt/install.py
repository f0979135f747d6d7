"""Installs OpenNMT-py's pinned, hashed wheel into the user's cache.

It cannot be an ordinary dependency, because it asks for a torch of years ago that it does not need.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from filelock import FileLock
from platformdirs import user_cache_path

from eoslab.core.errors import EoslabError
from eoslab.core.files import bundled, sha256

# OpenNMT imports these for its text transforms. eoslab gives it ids, and some have no wheels for new Pythons.
_EXTRAS = ("ahocorasick", "fasttext", "pyonmttok", "rapidfuzz", "spacy")


@contextmanager
def without_extras() -> Iterator[None]:
    """Empty modules stand in for those while OpenNMT is imported, and for no longer."""
    absent = {name: ModuleType(name) for name in _EXTRAS if name not in sys.modules}
    if "rapidfuzz" in absent:
        vars(absent["rapidfuzz"]).update(fuzz=None, process=None)
    sys.modules.update(absent)
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def provide() -> None:
    """Make `onmt` importable, unless it is already."""
    if find_spec("onmt"):
        return
    requirements = bundled("envs/opennmt.txt")
    folder = user_cache_path("eoslab") / f"opennmt-{sha256(requirements)[:10]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _install(requirements, folder)
    sys.path.append(str(folder))


def _install(requirements: Path, folder: Path) -> None:
    print(f"Installing OpenNMT-py into {folder}", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--require-hashes", "-r", str(requirements)]
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        done = subprocess.run([*pip, "--target", f"{scratch}/new"], capture_output=True, text=True)
        if done.returncode:
            raise EoslabError(
                f"Could not install OpenNMT-py:\n{done.stderr.strip()}\n"
                f"With network access, run: pip install --no-deps -r {requirements}"
            )
        Path(scratch, "new").rename(folder)


if __name__ == "__main__":
    provide()
