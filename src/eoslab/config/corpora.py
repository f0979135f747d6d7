"""From an experiment's settings to the corpus that it reads."""

import inspect
import re
from pathlib import Path
from typing import Any

from pydantic import create_model

from eoslab import registry
from eoslab.config.load import validated
from eoslab.config.schema import Dataset, FromFiles, Seq2Seq, Translation
from eoslab.data.reader.lines import PACKED, is_blank
from eoslab.errors import EoslabError
from eoslab.files import sha256
from eoslab.specs import Corpus, Layout, Spec, Tokenizer

EUROPARL_URL = "https://www.statmt.org/europarl/v9/training/europarl-v9.de-en.tsv.gz"
EUROPARL_SHA256 = "c2aef75d81bf06b22e4a9237319c1d53ba9668a13cb155c6b1361182cd3abc84"
EUROPARL_FILE = "results/data/downloads/europarl-v9.de-en.tsv.gz"
_EUROPARL_PAIRS = 1_800_000
_GENERATED = 21_000  # about as many as a task has


class Source(Spec):
    """A corpus's spec, with what its results do not depend on: its name, its size and where it lies."""

    corpus: Corpus
    name: str
    origin: str | None = None
    files: tuple[str, ...] = ()
    valid_files: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ()
    pairs: int  # a guess, for forecasts


def source_of(settings: Seq2Seq, key: str) -> Source:
    if isinstance(settings, Dataset):
        return _dataset(settings, key)
    if isinstance(settings, Translation):
        return _translation(settings)
    return Source(corpus=Corpus(source="scan", sample=settings.sample), name="scan", pairs=_GENERATED)


def _translation(settings: Translation) -> Source:
    moses = Corpus(
        source="synthetic",
        source_tokenizer=Tokenizer(kind="moses", language="de"),
        target_tokenizer=Tokenizer(kind="moses", language="en"),
        drop_final_punctuation=True,
        sample=settings.sample,
    )
    if settings.corpus == ["synthetic"]:
        return Source(corpus=moses, name="synthetic", pairs=_GENERATED)
    if settings.corpus == ["europarl"]:
        files, checksums = (EUROPARL_FILE,), (EUROPARL_SHA256,)
    else:
        files, checksums = _located(settings.corpus, "translation.corpus")  # type: ignore[assignment]
    if checksums == (EUROPARL_SHA256,):  # downloaded here or by hand
        layout, name, origin = Layout(format="tsv", columns=(1, 2), header=False), "europarl-v9", EUROPARL_URL
    else:
        layout, name, origin = _layout(settings), _name(settings, files), settings.origin or ""
    corpus = moses.model_copy(update={"source": "file", "checksums": checksums, "layout": layout})
    pairs = _EUROPARL_PAIRS if name == "europarl-v9" else _pairs(files)
    return Source(corpus=corpus, name=name, origin=origin or None, files=files, pairs=pairs)


def _dataset(settings: Dataset, key: str) -> Source:
    files, checksums = _located(settings.path or [], f"{key}.path")
    test_files, test_checksums = _located(settings.test or [], f"{key}.test")
    valid_files, valid_checksums = _located(settings.valid or [], f"{key}.valid")
    languages = settings.languages if settings.languages and settings.tokenizer == "moses" else (None, None)
    source, target = (Tokenizer(kind=settings.tokenizer, language=code) for code in languages)
    options = settings.task and validated(
        options_of(settings.task), settings.task_options, key, "task_options"
    )
    corpus = Corpus(
        source=settings.task or "file",
        options=options.settings() if options else {},
        checksums=checksums,
        valid_checksums=valid_checksums,
        test_checksums=test_checksums,
        layout=_layout(settings),
        source_tokenizer=source,
        target_tokenizer=target,
        drop_final_punctuation=settings.drop_final_punctuation,
        sample=settings.sample,
    )
    return Source(
        corpus=corpus,
        name=settings.name or settings.task or _name(settings, files),
        origin=settings.origin,
        files=files,
        valid_files=valid_files,
        test_files=test_files,
        pairs=_pairs(files) if files else corpus.options.get("size", _GENERATED),
    )


def options_of(task: str) -> type[Spec]:
    """The parameters of the task's function, as settings that its annotations check."""
    fields: dict[str, Any] = {}
    for one in list(inspect.signature(registry.tasks[task].define, eval_str=True).parameters.values())[1:]:
        default = ... if one.default is one.empty else one.default
        guessed = type(default) if isinstance(default, int | float | str) else Any
        fields[one.name] = guessed if one.annotation is one.empty else one.annotation, default
    return create_model(task, __base__=Spec, **fields)


def _pairs(files: tuple[str, ...]) -> int:
    """At 200 bytes a pair, and a third of that once compressed."""
    return (
        sum(Path(name).stat().st_size * (3 if name.lower().endswith(PACKED) else 1) for name in files) // 200
    )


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
