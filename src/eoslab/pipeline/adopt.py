"""Finds work that lies under another name: that of an earlier release, or of another model."""

import shutil
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json, write_text
from eoslab.core.specs.base import Spec
from eoslab.core.specs.runs import run_class
from eoslab.data.split import split
from eoslab.pipeline.folders import DyckRunFolder, Folder, LengthSplit, TrainedFolder, for_training
from eoslab.pipeline.releases import v0_1, v0_2
from eoslab.pipeline.stored import best, made_by_this_release
from eoslab.pipeline.study import Study
from eoslab.train.record import FIRST_NAME, SPEC, is_finished


def adopt(study: Study) -> int:
    """Give the study's folders whatever is stored for them. Returns how many gained something."""
    device = study.config.device
    stored = cache(lambda parent: _by_hash(parent, device))
    found: dict[Path, list[TrainedFolder[Any]]] = defaultdict(list)
    count = 0
    for folder in filter(_is_empty, study.folders.values()):
        if isinstance(folder, TrainedFolder):
            source = _among(stored(Path(folder.path).parent).get(folder.hash, []), folder, device)
            if source := source or v0_1.find(folder, v0_2.as_stored(folder.asked, device)):
                found[source].append(folder)
        elif source := v0_1.find(folder, folder.spec):
            source.rename(folder.path)
            count += 1
    for source, folders in found.items():
        heir = None if str(source) in study.folders else _heir(source, folders)
        for folder in sorted(folders, key=lambda folder: folder is heir):
            _take(source, folder, move=folder is heir)
            count += 1
    return count


def _is_empty(folder: Folder[Spec]) -> bool:
    return not Path(folder.marker).exists() and all(path.name == SPEC for path in Path(folder.path).glob("*"))


def _by_hash(parent: Path, device: str) -> dict[str, list[Path]]:
    """The runs in `parent`, under each hash that they stand for today."""
    index = defaultdict(list)
    for path in (spec.parent for spec in sorted(parent.glob(f"*/{SPEC}"))):
        named = path.name.rpartition("-")[2]
        hashes = {named}
        with suppress(EoslabError, ValidationError):  # it may need a plug-in that this study lacks
            settings = read_json(path / SPEC)
            spec = run_class(settings).model_validate(settings)
            if Folder("", spec).hash == named:  # so no revision or plug-in of it has changed since
                hashes |= {Folder("", for_training(one)).hash for one in v0_2.as_asked(spec, device)}
        for one in hashes:
            index[one].append(path)
    return index


def _has_prefix(path: Path, folder: Folder[Spec]) -> bool:
    return str(path).rpartition("-")[0] == folder.prefix


def _among(candidates: list[Path], folder: TrainedFolder[Any], device: str) -> Path | None:
    """A finished run before any other, and then the one that release 0.2 used for this config."""
    others = [path for path in candidates if path != Path(folder.path)]
    finished = list(filter(is_finished, others))
    own = [path for path in others if _has_prefix(path, folder)]
    former = Path(Folder(folder.prefix, v0_2.as_stored(folder.asked, device)).path)
    if former in finished:
        return former
    # A cohort's runs have nothing in their folders until they end, but its checkpoint needs their names.
    return best(finished, folder.marker) or best(own, folder.marker) or (former if former in own else None)


def _heir(source: Path, folders: list[TrainedFolder[Any]]) -> TrainedFolder[Any] | None:
    """The folder that `source` becomes, if it has an earlier release's name. Any other gets a copy."""
    if made_by_this_release(source):
        return None
    return next((folder for folder in folders if _has_prefix(source, folder)), None)


def _take(source: Path, folder: TrainedFolder[Any], move: bool) -> None:
    wanted = Path(folder.path)
    (wanted / SPEC).unlink(missing_ok=True)
    if move:
        write_text(source / FIRST_NAME, source.name)
        source.rename(wanted)
    else:
        with TemporaryDirectory(dir=wanted.parent, prefix=".copy-") as scratch:
            shutil.copytree(source, Path(scratch, "run")).rename(wanted)
    write_text(wanted / SPEC, f"{folder.spec.text()}\n")
    if not Path(folder.data.marker).exists():
        _provide_data(folder)


def _provide_data(folder: TrainedFolder[Any]) -> None:
    """Earlier releases kept it with the tests. Were it left to Snakemake, that would start a training job."""
    data = folder.data
    if isinstance(folder, DyckRunFolder):
        with_tests = Path(Folder(data.prefix, folder.asked.data).path)
        if source := best([with_tests], data.marker) or v0_1.find(data, folder.asked.data):
            source.rename(data.path)
    elif isinstance(data, LengthSplit):
        with suppress(EoslabError), redirect_stdout(None):  # its job will report any fault
            split(Path(data.marker), data.spec, Path(data.corpus.marker))
