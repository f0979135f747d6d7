"""Finds finished work that lies under another name, and says which runs other code has trained."""

import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from eoslab import revisions
from eoslab.config.corpora import EUROPARL_SHA256
from eoslab.data.prepare import prepare
from eoslab.errors import EoslabError
from eoslab.files import read_json, write_text
from eoslab.pipeline.folders import Folder, PreparedCorpus, TrainedFolder
from eoslab.pipeline.study import Study
from eoslab.progress import warn
from eoslab.specs import Spec, digest
from eoslab.train.record import CHECKPOINT, RECORD, SPEC, WEIGHTS

_MISREAD = ".misread"
_KEPT = ".kept"  # holds the hash of code that the user has accepted for a run

_TRAINING = "batch_size batch_unit optimizer rate beta2 epsilon clip schedule steps warmup patience min_rate"
_MODEL = f"{_TRAINING} kind hidden dropout reverse_source vocabulary"
_OPENNMT = f"{_MODEL} layers label_smoothing accumulate normalization"
# Format 1 named a folder by a hash of all of these settings, and then by a hash of its code.
_FORMAT_1 = {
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


def _as_format_1(spec: Spec) -> dict[str, Any]:
    """Later settings are left out while they are at their defaults."""
    names, values = {*_FORMAT_1.get(type(spec).__name__, "").split(), *spec.settings()}, spec.model_dump()
    inner = {name: getattr(spec, name) for name in names}
    return {name: _as_format_1(one) if isinstance(one, Spec) else values[name] for name, one in inner.items()}


def _best(candidates: list[Path], folder: Folder[Spec]) -> Path | None:
    """Finished before unfinished, released code before edited code, and then the newest."""

    def rank(path: Path) -> tuple[bool, bool, float]:
        marker = path / Path(folder.marker).name
        edited = marker.name == RECORD and marker.exists() and b'-edited"' in marker.read_bytes()
        return marker.exists(), not edited, (marker if marker.exists() else path).stat().st_mtime

    worth = (Path(folder.marker).name, CHECKPOINT, WEIGHTS)
    return max((p for p in candidates if any((p / name).exists() for name in worth)), key=rank, default=None)


def _earlier(folder: Folder[Spec]) -> Path | None:
    return _best(list(Path().glob(f"{folder.prefix}-{digest(_as_format_1(folder.spec))}.??????")), folder)


def _misread(folder: Any) -> bool:
    """Whether the folder rests on a file that format 1 read wrongly, and so has to be made again."""
    while hasattr(folder, "data"):
        folder = folder.data
    corpus = getattr(folder, "corpus", folder)
    if not isinstance(corpus, PreparedCorpus) or not corpus.source.files or not (old := _earlier(corpus)):
        return False
    if not (old / _MISREAD).exists() and not _reads_the_same(corpus, old):
        (old / _MISREAD).touch()
        warn(f"An earlier release misread {corpus.source.files[0]}, so what rests on it is made again.")
    return (old / _MISREAD).exists()


def _reads_the_same(corpus: PreparedCorpus, old: Path) -> bool:
    """A part that has lost rows says nothing of the reader. Whatever reads that part reports it."""
    if corpus.spec.checksums == (EUROPARL_SHA256,):
        return True
    files, test_files = ([*map(Path, names)] for names in (corpus.source.files, corpus.source.test_files))
    with TemporaryDirectory(dir=old.parent) as scratch, redirect_stdout(None):
        try:
            prepare(summary := Path(scratch, "corpus.json"), corpus.spec, files, test_files)
        except EoslabError:
            return False
        counted = read_json(old / summary.name).items() <= read_json(summary).items()
        parts = old.glob("*.jsonl")
        return counted and all(Path(scratch, p.name).read_bytes().startswith(p.read_bytes()) for p in parts)


def adopt(study: Study) -> int:
    """Give format 1's folders, finished or not, their present names. Returns how many."""
    count = 0
    for folder in study.folders.values():
        wanted = Path(folder.path)
        if wanted.exists() or revisions.raised(folder.uses) or revisions.plugged_in(folder.uses):
            continue
        if (source := _earlier(folder)) and not _misread(folder):
            if isinstance(folder, TrainedFolder):
                write_text(source / SPEC, f"{folder.spec.text()}\n")
                if (source / ".run.json").exists() and not (source / RECORD).exists():  # its spare copy
                    (source / ".run.json").rename(source / RECORD)
            if isinstance(folder, PreparedCorpus):
                for part in (source / Path(path).name for path in folder.files[2:]):
                    if not part.exists():
                        part.touch()
                        shutil.copystat(source / "corpus.json", part)  # or its splits would look stale
            source.rename(wanted)
            count += 1
    return count


def keep(study: Study) -> list[Path]:
    """Accept finished runs as today's, although a plug-in or eoslab has been edited. Returns the folders."""
    kept = []
    for folder in study.folders.values():
        wanted = Path(folder.path)
        if not Path(folder.marker).exists():
            earlier = [path.parent for path in Path().glob(f"{folder.stem}.*/{Path(folder.marker).name}")]
            if source := _best(earlier, folder):
                if wanted.exists():  # an unfinished attempt under the new code
                    wanted.rename(wanted.with_name(f"unfinished-{digest(wanted.stat())}-{wanted.name}"))
                kept.append(source.rename(wanted))
    for run in trained_by_other_code(study):
        write_text(Path(run.path, _KEPT), revisions.training_code(run.spec))
        kept.append(Path(run.path))
    return list(dict.fromkeys(kept))


def trained_by_other_code(study: Study) -> list[TrainedFolder[Any]]:
    """Format 1 did not record its code, and its runs are known to be sound."""
    found = []
    for folder in study.trained():
        record, kept, code = (
            Path(folder.marker),
            Path(folder.path, _KEPT),
            revisions.training_code(folder.spec),
        )
        differs = record.exists() and read_json(record).get("code", code) != code
        if differs and not (kept.exists() and kept.read_text() == code):
            found.append(folder)
    return found


def notice(study: Study) -> str:
    if not (folders := trained_by_other_code(study)):
        return ""
    return (
        f"\n{len(folders)} finished runs were trained by other code than eoslab has now.\n"
        "An upgrade retrains whatever it changes, so this matters only if you have edited eoslab.\n"
        "With this study's usual arguments, `eoslab keep` accepts them, and this trains them again:\n"
        f"  eoslab run --forcerun {shlex.join(folder.weights for folder in folders)}"
    )
