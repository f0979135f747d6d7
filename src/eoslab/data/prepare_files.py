"""Prepares a corpus that is read from files."""

from pathlib import Path

from eoslab.data.prepare import write_part
from eoslab.data.reader.pairs import read_pairs
from eoslab.data.tally import Tally
from eoslab.errors import EoslabError
from eoslab.files import sha256, write_json
from eoslab.specs import Corpus


def prepare_files(output: Path, corpus: Corpus, files: list[Path], test_files: list[Path]) -> None:
    for path, checksum in zip(files + test_files, corpus.checksums + corpus.test_checksums, strict=True):
        if sha256(path) != checksum:
            raise EoslabError(f"{path} has changed since the run began. Run again to use it as it is now.")
    summary = {}
    for part, paths in (("pairs", files), ("test", test_files)):
        if paths:
            tally = Tally()
            summary[part] = write_part(output, part, read_pairs(paths, corpus.layout, tally), corpus, tally)
    write_json(output, summary)
