"""Release 0.1 named a folder by a hash of all its settings and then of its code, and misread some files."""

import shutil
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eoslab.core import revisions
from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json
from eoslab.core.progress import warn
from eoslab.core.specs.base import Spec, digest
from eoslab.data.prepare import prepare
from eoslab.pipeline.folders import Folder, LengthSplit, PreparedCorpus, TrainedFolder
from eoslab.pipeline.stored import best
from eoslab.train.record import RECORD

_MISREAD = ".misread"

_TRAINING = "batch_size batch_unit optimizer rate beta2 epsilon clip schedule steps warmup patience min_rate"
_MODEL = f"{_TRAINING} kind hidden dropout reverse_source vocabulary"
_OPENNMT = f"{_MODEL} layers label_smoothing accumulate normalization"
_SETTINGS = {
    "DyckModel": f"{_TRAINING} hidden engine",
    "Rnn": f"{_MODEL} embedding encoder_layers decoder_layers cell attention teacher_forcing engine",
    "OpenNmtRnn": f"{_OPENNMT} embedding cell bidirectional initial_range",
    "Transformer": f"{_OPENNMT} heads feed_forward positions relative_clip",
    "DyckData": "depth bracket_types train_lengths test_lengths train_size valid_size test_size seed",
    "Tokenizer": "kind language",
    "Layout": "format columns header delimiter encoding",
    "Corpus": "source checksums test_checksums layout source_tokenizer target_tokenizer "
    "drop_final_punctuation sample",
    "Split": "corpus cutoff held_out_share held_out_max test_size",
    "DyckRun": "data model condition adversary_weight seed",
    "Seq2SeqRun": "data model condition adversary_weight seed",
    "Fertility": "counts window steps restarts",
    "FertilityRun": "data model seed",
}


def _with_defaults(spec: Spec) -> dict[str, Any]:
    """Later settings are left out while they are at their defaults."""
    names = {*_SETTINGS.get(type(spec).__name__, "").split(), *spec.settings()}
    values = spec.model_dump()
    inner = {name: getattr(spec, name) for name in names}
    return {
        name: _with_defaults(one) if isinstance(one, Spec) else values[name] for name, one in inner.items()
    }


def _earlier(prefix: str, spec: Spec, marker: str) -> Path | None:
    return best(Path().glob(f"{prefix}-{digest(_with_defaults(spec))}.??????"), marker)


def _misread(folder: Folder[Spec]) -> bool:
    """Whether the folder rests on a file that 0.1 read wrongly, and so has to be made again."""
    if isinstance(folder, TrainedFolder):
        return _misread(folder.data)
    if isinstance(folder, LengthSplit):
        return _misread(folder.corpus)
    if not isinstance(folder, PreparedCorpus) or not folder.source.files or folder.source.known_file:
        return False
    if not (old := _earlier(folder.prefix, folder.spec, folder.marker)):
        return False
    if not (old / _MISREAD).exists() and not _reads_the_same(folder, old):
        (old / _MISREAD).touch()
        warn(f"An earlier release misread {folder.source.files[0]}, so what rests on it is made again.")
    return (old / _MISREAD).exists()


def _reads_the_same(corpus: PreparedCorpus, old: Path) -> bool:
    """A part that has lost rows says nothing of the reader. Whatever reads that part reports it."""
    files, test_files = ([*map(Path, names)] for names in (corpus.source.files, corpus.source.test_files))
    with TemporaryDirectory(dir=old.parent) as scratch, redirect_stdout(None):
        try:
            prepare(summary := Path(scratch, "corpus.json"), corpus.spec, files, test_files)
        except EoslabError:
            return False
        counted = read_json(old / summary.name).items() <= read_json(summary).items()
        parts = old.glob("*.jsonl")
        return counted and all(Path(scratch, p.name).read_bytes().startswith(p.read_bytes()) for p in parts)


def find(folder: Folder[Spec], spec: Spec) -> Path | None:
    """What 0.1 stored for `spec`, finished or not, with the files that `folder` should have today."""
    if revisions.raised(folder.uses) or revisions.plugged_in(folder.uses):
        return None
    source = _earlier(folder.prefix, spec, folder.marker)
    if not source or _misread(folder):
        return None
    spare = source / ".run.json"
    if spare.exists() and not (source / RECORD).exists():
        spare.rename(source / RECORD)
    if isinstance(folder, PreparedCorpus):
        for part in (source / Path(path).name for path in folder.parts[1:]):
            if not part.exists():
                part.touch()
                shutil.copystat(source / "corpus.json", part)  # or its splits would look stale
    return source
