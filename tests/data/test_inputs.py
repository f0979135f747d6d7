"""Small stand-ins for kinds of file that public data sets come in."""

import json

import pytest
from support import ROOT, eoslab

from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json, sha256
from eoslab.core.specs.data import Corpus, Layout
from eoslab.data.check import describe, print_as_tsv
from eoslab.data.prepare import prepare

INPUTS = ROOT / "tests/inputs"
READABLE = (
    "mac-roman.tsv excel-text.txt columns.json array.json dict-in-cell.csv memory.tmx bars.txt fast.tsv.bz2"
)


@pytest.mark.parametrize("name", READABLE.split())
def test_each_gives_the_clean_pairs(capsys, name):
    print_as_tsv([INPUTS / name], Layout())
    assert capsys.readouterr().out == (INPUTS / "clean.tsv").read_text("utf-8")


@pytest.mark.parametrize(
    ("names", "message"),
    [(["test.de.sgm", "test.en.sgm"], "SGML"), (["bundle.tgz"], "a tar archive. Unpack it")],
)
def test_what_is_not_read_is_refused_by_name(names, message):
    with pytest.raises(EoslabError, match=message):
        describe([INPUTS / name for name in names], Layout())


def test_a_guessed_encoding_is_shown_and_a_study_warns_of_it(tmp_path, capsys):
    path = INPUTS / "polish-windows.tsv"
    assert json.loads(eoslab(tmp_path, "check-corpus", path).stdout)["encoding"] == "cp1250"
    prepare(tmp_path / "corpus.json", Corpus(source="file", checksums=[sha256(path)]), [path])
    assert "Kot śpi na ciepłym oknie." in (tmp_path / "pairs.jsonl").read_text("utf-8")
    (warning,) = read_json(tmp_path / "corpus.json")["warnings"]
    assert "read as cp1250" in warning
    assert "`encoding`" in capsys.readouterr().err
    assert not describe([path], Layout(encoding="cp1250"))["warnings"]


def test_a_header_of_unknown_words_is_not_taken_for_a_pair_in_silence(tmp_path):
    (warning,) = describe([INPUTS / "other-header.csv"], Layout())["warnings"]
    assert "`header`" in warning
    (tmp_path / "a.tsv").write_text("jump\tI_JUMP\njump twice\tI_JUMP I_JUMP\n")
    for path, layout in [
        (INPUTS / "other-header.csv", Layout(header=True)),
        (INPUTS / "clean.tsv", Layout()),
        (tmp_path / "a.tsv", Layout()),
    ]:
        assert not describe([path], layout)["warnings"]
