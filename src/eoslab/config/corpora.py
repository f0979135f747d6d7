"""From an experiment's settings to the corpus that it reads."""

import re
from dataclasses import dataclass
from pathlib import Path

from eoslab.config.schema import Dataset, FromFiles, Scan, Translation
from eoslab.data.reader.lines import is_blank
from eoslab.errors import EoslabError
from eoslab.files import sha256
from eoslab.specs import Corpus, Layout, Tokenizer

EUROPARL_URL = "https://www.statmt.org/europarl/v9/training/europarl-v9.de-en.tsv.gz"
EUROPARL_SHA256 = "c2aef75d81bf06b22e4a9237319c1d53ba9668a13cb155c6b1361182cd3abc84"
EUROPARL_FILE = "results/data/downloads/europarl-v9.de-en.tsv.gz"


@dataclass(frozen=True)
class Source:
    """A corpus's spec, with what its results do not depend on: its name and where it lies."""

    corpus: Corpus
    name: str
    origin: str | None = None
    files: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ()


def scan_source(settings: Scan) -> Source:
    return Source(Corpus(source="scan", sample=settings.sample), "scan")


def translation_source(settings: Translation) -> Source:
    moses = Corpus(
        source="synthetic",
        source_tokenizer=Tokenizer(kind="moses", language="de"),
        target_tokenizer=Tokenizer(kind="moses", language="en"),
        drop_final_punctuation=True,
        sample=settings.sample,
    )
    if settings.corpus == ["synthetic"]:
        return Source(moses, "synthetic")
    if settings.corpus == ["europarl"]:
        files, checksums = (EUROPARL_FILE,), (EUROPARL_SHA256,)
    else:
        files, checksums = _located(settings.corpus, "translation.corpus")  # type: ignore[assignment]
    if checksums == (EUROPARL_SHA256,):  # downloaded here or by hand
        layout, name, origin = Layout(format="tsv", columns=(1, 2), header=False), "europarl-v9", EUROPARL_URL
    else:
        layout, name, origin = _layout(settings), _name(settings, files), settings.origin or ""
    corpus = moses.model_copy(update={"source": "file", "checksums": checksums, "layout": layout})
    return Source(corpus, name, origin or None, files)


def dataset_source(name: str, settings: Dataset) -> Source:
    files, checksums = _located(settings.path, f"datasets.{name}.path")
    test_files, test_checksums = _located(settings.test or [], f"datasets.{name}.test")
    source, target = (
        Tokenizer(kind=settings.tokenizer, language=code) for code in settings.languages or (None,) * 2
    )
    corpus = Corpus(
        source="file",
        checksums=checksums,
        test_checksums=test_checksums,
        layout=_layout(settings),
        source_tokenizer=source,
        target_tokenizer=target,
        drop_final_punctuation=settings.drop_final_punctuation,
        sample=settings.sample,
    )
    return Source(corpus, _name(settings, files), settings.origin, files, test_files)


def _layout(settings: FromFiles) -> Layout:
    return Layout(**{key: getattr(settings, key) for key in Layout.model_fields})


def _name(settings: FromFiles, files: tuple[str, ...]) -> str:
    return settings.name or re.sub(r"(?<=.)\..*", "", Path(files[0]).name)


def _located(names: list[str], setting: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    paths = [Path(name).expanduser() for name in names]
    for name, path in zip(names, paths, strict=True):
        if not path.is_file():
            also = ", or synthetic or europarl" if setting == "translation.corpus" else ""
            raise EoslabError(f"{setting} = {name!r}: no such file. Give the path of a corpus file{also}.")
        if is_blank(path):
            raise EoslabError(f"{setting} = {name!r}: the file is empty. It should have a pair on each line.")
    return tuple(map(str, paths)), tuple(map(sha256, paths))
