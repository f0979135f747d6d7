"""Where an experiment's corpus is from."""

import re
from pathlib import Path
from typing import Any

from pydantic import create_model

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.files import sha256
from eoslab.core.options import fields_of
from eoslab.core.specs.base import Spec
from eoslab.core.specs.data import Corpus
from eoslab.data.reader.lines import PACKED, is_blank


class Guess(Spec):
    """What a forecast assumes of a corpus before it is read."""

    pairs: int = 21_000
    short_share: tuple[float, float] = (0.0, 0.025)  # at a cutoff of 0, and more for each token of it
    mean_length: float = 0.75  # of a training target, as a share of the cutoff


class Source(Spec):
    """A corpus's spec, with what its results do not depend on: its name, its size and where it lies."""

    corpus: Corpus
    name: str
    origin: str | None = None
    files: tuple[str, ...] = ()
    valid_files: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ()
    guess: Guess = Guess()
    known_file: bool = False  # whether it is one that every release has read rightly


def options_of(task: str) -> type[Spec]:
    """The parameters of the task's function, after its generator, as settings that its annotations check."""
    fields: dict[str, Any] = dict(list(fields_of(registry.tasks[task].define).items())[1:])
    return create_model(task, __base__=Spec, **fields)


def guess_from(files: tuple[str, ...]) -> Guess:
    """At 200 bytes a pair, and a third of that once compressed."""
    sizes = (Path(name).stat().st_size * (3 if name.lower().endswith(PACKED) else 1) for name in files)
    return Guess(pairs=sum(sizes) // 200)


def name_of(file: str) -> str:
    return re.sub(r"(?<=.)\..*", "", Path(file).name)


def located(names: list[str], setting: str, or_else: str = "") -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The files' paths and checksums. `or_else` says what else the setting may be."""
    paths = [Path(name).expanduser() for name in names]
    for name, path in zip(names, paths, strict=True):
        if not path.is_file():
            raise EoslabError(f"{setting} = {name!r}: no such file. Give the path of a corpus file{or_else}.")
        if is_blank(path):
            raise EoslabError(f"{setting} = {name!r}: the file is empty. It should have a pair on each line.")
    return tuple(map(str, paths)), tuple(map(sha256, paths))
