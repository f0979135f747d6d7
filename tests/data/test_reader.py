import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
from functools import partial
from html import escape

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from eoslab.core.errors import EoslabError
from eoslab.core.specs.data import Layout
from eoslab.data.reader import lines
from eoslab.data.reader.pairs import read_pairs
from eoslab.data.tally import Tally

PAIRS = [("Grüße an alle", "Greetings to all"), ("null", "007"), ("Das kostet 5 €", "NA")]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CSV = TSV.replace("\t", ",")


@pytest.fixture
def read(tmp_path):
    def read(files, **layout):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        tally = Tally()
        pairs = list(read_pairs([tmp_path / name for name in files], Layout(**layout), tally))
        assert tally.lines == len(pairs) + tally.dropped.total()
        return pairs, dict(tally.dropped)

    return read


def each(template):
    return "".join(template.format(*pair, n=number) for number, pair in enumerate(PAIRS))


@pytest.mark.parametrize(
    ("name", "content", "dropped"),
    [
        ("a.txt", TSV, {}),
        ("A.TSV.GZ", gzip.compress(TSV.encode(), mtime=0), {}),
        ("a.tsv", TSV.encode("utf-8-sig"), {}),
        ("a.tsv", TSV.replace("\n", "\r\n").encode("utf-16"), {}),
        ("a.tsv", TSV.encode("utf-16-be"), {}),
        ("a.tsv", TSV.encode("cp1252"), {}),
        ("a.tsv", TSV.replace("\n", "\r"), {}),
        ("a.tsv", unicodedata.normalize("NFD", TSV).rstrip(), {}),
        ("a.tsv", "My corpus\n\nde\ten\n" + TSV + "\t\n", {"title": 1, "header": 1, "blank": 2}),
        ("a.tsv", "id\ttarget\tsource\n" + each("{n}\t{1}\t{0}\n"), {"header": 1}),
        ("a.tsv", '"source"\t"target"\n' + each('"{0}"\t"{1}"\n'), {"header": 1}),
        ("a.tsv", each("{0}\t{1}\tlicence\n") + "\tlone\t\nlone\n", {"no_source": 1, "no_target": 1}),
        ("A.CSV", CSV, {}),
        ("a.tsv", "de;en\n" + CSV.replace(",", ";"), {"header": 1}),
        ("a.csv", "Export;\nSource;Target\n" + CSV.replace(",", ";"), {"title": 1, "header": 1}),
        ("a.jsonl", each('{{"id": {n}, "input": "{0}", "output": "{1}"}}\n'), {}),
        ("a.jsonl", each('{{"translation": {{"de": "{0}", "en": "{1}"}}}}\n'), {}),
        ("a.json", each('{{"source": "{0}", "target": "{1}"}}\n'), {}),
        ("a.json", json.dumps({"data": [{"translation": {"de": a, "en": b}} for a, b in PAIRS]}), {}),
        (
            "a.json",
            json.dumps(
                {
                    name: dict(enumerate(side))
                    for name, side in zip("xy", zip(*PAIRS, strict=True), strict=True)
                }
            ),
            {},
        ),
        ("tasks.txt", each("IN: {0} OUT: {1}\n"), {}),
    ],
)
def test_files_as_people_save_them(read, name, content, dropped):
    assert read({name: content}) == (PAIRS, dropped)


def test_text_stays_text(read):
    pairs = [('"Ja', 'a "b'), ("x\u2028y\x85z", "1e5"), ("a\rb", '"whole"'), ("</s>", "=1+1")]
    assert read({"a.tsv": "".join(f"{a}\t{b}\n" for a, b in pairs)})[0] == pairs
    assert read({"a.jsonl": '{"source": 1.50, "target": true}'})[0] == [("1.50", "true")]


def test_a_spreadsheets_quoting_is_undone_unless_the_format_is_given(read):
    saved = {"a.tsv": 'eins\tone\n"Er sagte ""ja"""\t"Yes, he said"\n'}
    assert read(saved)[0] == [("eins", "one"), ('Er sagte "ja"', "Yes, he said")]
    assert read(saved, format="tsv")[0][1] == ('"Er sagte ""ja"""', '"Yes, he said"')
    assert read({"a.tsv": 'eins\tone\n"Ja"\t"Yes"\n'})[0][1] == ('"Ja"', '"Yes"')


def test_options_settle_what_is_ambiguous(read):
    assert read({"a.tsv": each("{n}\t{0}\t{1}\n")}, columns=(2, 3))[0] == PAIRS
    assert read({"a.csv": "b,a\n" + each("{1},{0}\n")}, columns=("a", "b"))[0] == PAIRS
    assert read({"a.csv": "b,a\n" + CSV}, header=True)[0] == PAIRS
    assert read({"a.csv": "de,en\n" + CSV}, header=False)[0] == [("de", "en"), *PAIRS]
    assert read({"a.tsv": "да\tнет\n".encode("cp1251")}, encoding="cp1251")[0] == [("да", "нет")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.de": "x\ny\nz\n", "a.en": "x\ny\n"}, r"a\.de, line 3: .*a\.en has ended"),
        (
            {"a.tsv.gz": gzip.compress(TSV.encode() * 99, mtime=0)[:-12]},
            r"a\.tsv\.gz is truncated or damaged",
        ),
        ({"a.tsv": each("{n}\t{0}\t{1}\n")}, "line 1: of 3 columns, the first two may hold ids"),
        ({"a.csv": CSV + "Ja, gut,Yes\n"}, "line 4: 3 cells where other rows have 2"),
        ({"a.csv": "a,b;c\nd,e;f\n"}, "both fit"),
        ({"a.csv": CSV + '"open,x\nmore,y\n'}, "line 4: broken quoting"),
        ({"a.tsv": TSV.encode() * 5000 + "süß\tsweet\n".encode("cp1252")}, "line 15001: this is not utf-8"),
        ({"a.tsv.xz": lzma.compress(TSV.encode() * 99)[:-12]}, "truncated or damaged"),
        ({"a.json": '{"source": ["a", "b"], "target": ["c"]}'}, "source has 2, target has 1"),
        ({"a.json": "[" * 100_000}, "is not JSON"),
        ({"a.tmx": "<tmx><body><tu>"}, "is not valid TMX"),
        ({"a.xlf": '<?xml version="1.0"?>\n<xliff>'}, "is XML, and not TMX"),
        ({"a.jsonl": '{"a": "x", "b": "y"}\n{"a": '}, "line 2: not one JSON value"),
        ({"a.jsonl": '{"a": "x", "b": "y", "c": "z"}'}, "line 1: which of the keys"),
        ({"a.txt": "one column\nonly\n"}, "no row has two columns"),
        ({"a.tsv": "\n\n"}, "holds no pair"),
        ({"a.xlsx": b"PK\x03\x04"}, "a spreadsheet"),
        ({"a.tsv": TSV + "x" * (lines.MAX_LINE + 1)}, "line 4: over 1,000,000 characters"),
    ],
)
def test_faults_name_the_file_the_line_and_the_cause(read, files, message):
    with pytest.raises(EoslabError, match=message):
        read(files)


def test_an_archive_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(lines, "MAX_FILE", 10_000)
    with pytest.raises(EoslabError, match="the limit"):
        read({"a.tsv.gz": gzip.compress(TSV.encode() * 1000)})


def as_csv(pairs):
    text = io.StringIO()
    csv.writer(text).writerows([("source", "target"), *pairs])
    return text.getvalue()


# For each format: the characters that it cannot hold, and how it is written.
def as_tmx(pairs):
    unit = (
        '<tu><tuv xml:lang="en"><seg>{1}</seg></tuv><tuv xml:lang="de"><seg><ph>b</ph>{0}</seg></tuv></tu>\n'
    )
    units = "".join(unit.format(*map(escape, pair)) for pair in pairs)
    return f'<tmx><header srclang="de"/><body>{units}</body></tmx>'


PACKERS = [bytes, gzip.compress, bz2.compress, partial(lzma.compress, preset=0)]
WRITERS = {
    "tsv": ("\t\n", lambda pairs: {"a.tsv": "source\ttarget\n" + "".join(f"{a}\t{b}\n" for a, b in pairs)}),
    "csv": ("", lambda pairs: {"a.csv": as_csv(pairs)}),
    "jsonl": (
        "",
        lambda pairs: {"a.jsonl": "".join(json.dumps(pair, ensure_ascii=False) + "\n" for pair in pairs)},
    ),
    "json": (
        "",
        lambda pairs: {"a.json": json.dumps([{"source": a, "target": b} for a, b in pairs], indent=1)},
    ),
    "columns": (
        "",
        lambda pairs: {"a.json": json.dumps({"de": [p[0] for p in pairs], "en": [p[1] for p in pairs]})},
    ),
    "bars": ("\n\r\t|", lambda pairs: {"a.txt": "".join(f"{a} ||| {b}\n" for a, b in pairs)}),
    "tmx": ("".join(map(chr, range(32))) + "\ufffe\uffff", lambda pairs: {"a.tmx": as_tmx(pairs)}),
    "scan": ("\n\r", lambda pairs: {"a.txt": "".join(f"IN: {a} OUT: {b}\n" for a, b in pairs)}),
    "aligned": (
        "\n\r",
        lambda pairs: {f"a.{side}": "".join(f"{p[side]}\n" for p in pairs) for side in (0, 1)},
    ),
}


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    data=st.data(), encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), pack=st.sampled_from(PACKERS)
)
def test_any_text_round_trips(read, form, data, encoding, pack):
    banned, write = WRITERS[form]
    awkward = st.sampled_from([char for char in "\"',;|\t\n\r \\\u2028\x85{}" if char not in banned])
    characters = awkward | st.characters(codec="utf-8", exclude_characters=banned + "\0\ufeff")
    texts = (
        st.text(characters, min_size=1)
        .map(lambda text: unicodedata.normalize("NFC", text).strip())
        .filter(lambda text: text and "OUT:" not in text)  # which SCAN's format cannot hold
    )
    pairs = data.draw(st.lists(st.tuples(texts, texts), min_size=1, max_size=6))
    files = {name: pack(text.encode(encoding)) for name, text in write(pairs).items()}
    assert read(files, format="tsv" if form == "tsv" else None)[0] == pairs


PROSE = {
    "cp1252": "Die Straße führt über die Brücke – „für immer“, sagte der Bär.",
    "mac_roman": "Die Straße führt über die Brücke, und der Bär schläft in der Höhle.",
    "cp1250": "Kot śpi na ciepłym oknie, a żółta łódź płynie po rzece.",
    "cp1251": "Кошка спит на тёплом окне, а собака бежит по улице.",
    "shift_jis": "猫は暖かい窓の上で寝ていて、犬は道を走っています。",
    "gb18030": "今天早上我们坐船去了小岛，他把所有的门都漆成了绿色。",
}


@pytest.mark.parametrize("pack", PACKERS)
@pytest.mark.parametrize("encoding", PROSE)
@pytest.mark.parametrize("form", ["tsv", "csv", "jsonl", "bars", "aligned"])
def test_prose_in_older_encodings_is_read(read, form, encoding, pack):
    pairs = [(PROSE[encoding], "The cat sleeps.")] * 5
    assert (
        read({name: pack(text.encode(encoding)) for name, text in WRITERS[form][1](pairs).items()})[0]
        == pairs
    )


def test_accents_are_found_after_a_long_stretch_of_ascii(read):
    assert read({"a.tsv": "a\tb\n" * 100_000 + "süß\tsweet\n"})[0][-1] == ("süß", "sweet")


def test_a_stray_tab_does_not_turn_bars_into_tsv(read):
    assert read({"a.txt": "a\tb ||| c\n" + each("{0} ||| {1}\n")})[0] == [("a\tb", "c"), *PAIRS]
