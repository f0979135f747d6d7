import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import doubling_pairs, make_split

from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json, sha256, write_json
from eoslab.core.specs.data import Corpus, Split, Tokenizer
from eoslab.data.download import download
from eoslab.data.examples import stream
from eoslab.data.prepare import prepare, sample
from eoslab.data.split import split
from eoslab.data.tally import Tally
from eoslab.data.tokenizers import detokenize, drop_final_punctuation, tokenize
from eoslab.papers.newman.looping import has_long_template
from eoslab.tasks import scan, synthetic

MOSES = Tokenizer(kind="moses", language="en")


def test_scan_has_the_official_hash(tmp_path):
    scan.write_tasks(tmp_path / "tasks.txt")
    assert (
        sha256(tmp_path / "tasks.txt") == "6be4b39bc8bf3a20be810b6991250d0493e608560609db6765dd679e1ed1c98e"
    )


def test_scan_splits_have_the_papers_sizes(tmp_path):
    sizes = {
        22: 3920,
        24: 3584,
        25: 3136,
        26: 2624,
        27: 2176,
        28: 1728,
        30: 1152,
        32: 704,
        33: 448,
        36: 384,
        40: 128,
    }
    corpus = Corpus(source="scan")
    prepare(tmp_path / "corpus.json", corpus)
    for cutoff, size in sizes.items():
        summary = tmp_path / f"{cutoff}/split.json"
        split(summary, Split(corpus=corpus, cutoff=cutoff), tmp_path / "corpus.json")
        held_out = (20_910 - size) // 20
        assert read_json(summary)["parts"] == {"ood": size, "id": held_out, "train": 20_910 - size - held_out}
    assert sum(has_long_template(e.source) for e in stream(tmp_path / "22/split.json", "ood")) == 3144


def test_the_synthetic_grammar_reorders_and_spans_its_stated_lengths():
    pairs = synthetic.pairs()
    assert {len(english.split()) for _, english in pairs} == set(
        range(synthetic.SHORTEST, synthetic.LONGEST + 1)
    )
    assert any(german.endswith(" hat.") and not english.endswith(" has.") for german, english in pairs)
    assert any(german.startswith("Heute") and english.endswith("today.") for german, english in pairs)


@pytest.mark.parametrize(
    ("text", "tokens", "reference"),
    [
        ("It's late.", ["It", "'s", "late"], "It's late"),
        ('He said "no."', ["He", "said", '"', "no", "."], 'He said "no.'),
        ("R&D costs 5 $", ["R", "&", "D", "costs", "5", "$"], "R&D costs 5 $"),
    ],
)
def test_one_final_punctuation_token_is_dropped(text, tokens, reference):
    assert drop_final_punctuation(MOSES, text) == (tokens, reference)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "She said “we can’t stay here” and left."),
        ("en", "It’s the bakers’ own bread, Mr. O’Neil said: ‘take what’s left’ now…"),
        ("en", "“Stop!” he cried, “it costs $5.”"),
        ("fr", "« L’homme n’est pas là », dit-elle aujourd’hui, jusqu’à l'aube."),
        ("de", "Er sagte: „Wie geht’s, ‚alter‘ Freund?“ und »nichts« mehr, so geht's."),
    ],
)
def test_typographic_marks_survive_tokenising(language, text):
    moses = Tokenizer(kind="moses", language=language)
    assert detokenize(moses, tokenize(moses, text)) == text


@pytest.mark.parametrize(("mark", "warned"), [(" — ", False), ("—", True)])
def test_a_split_warns_if_its_references_do_not_survive(tmp_path, mark, warned):
    pairs = [(f"s{n}", f"we saw it{mark}and left" + " again" * (n % 3)) for n in range(30)]
    summary = make_split(tmp_path, pairs, 7, corpus={"target_tokenizer": MOSES})[1]
    assert any("BLEU against themselves" in text for text in read_json(summary)["warnings"]) == warned


@pytest.mark.parametrize("checksums", [True, False])
def test_a_stored_split_that_has_lost_rows_is_refused(tmp_path, checksums):
    summary = make_split(tmp_path, doubling_pairs(), 8)[1]
    if not checksums:  # as release 0.1 kept it
        write_json(summary, {key: value for key, value in read_json(summary).items() if key != "checksums"})
    assert all(list(stream(summary, part)) for part in ("train", "valid", "id", "ood"))
    part = summary.with_name("train.jsonl")
    part.write_text("".join(part.read_text().splitlines(keepends=True)[:5]))
    with pytest.raises(EoslabError, match=r"train\.jsonl is damaged"):
        stream(summary, "train")


def test_an_official_split_is_kept_exactly_and_its_overlap_is_reported(tmp_path):
    pairs = [(f"s{n}", " ".join("x" * (n % 4 + 1))) for n in range(40)]
    valid, test = [pairs[0], ("v", "x x x x x x")], [pairs[1], ("t", "x x x x x"), pairs[2]]
    summary = make_split(tmp_path, pairs, None, test, valid=valid)[1]
    found = [[example[:2] for example in stream(summary, part)] for part in ("train", "valid", "id", "ood")]
    assert found == [pairs, valid, test[::2], test[1:2]]
    assert read_json(summary)["overlap"] == {"validation": 1, "test": 2}


def test_a_cutoff_can_go_by_the_source(tmp_path):
    pairs = [(" ".join([f"s{n}"] * (n % 5 + 1)), "x " * (9 - n % 5)) for n in range(50)]
    summary = make_split(tmp_path, pairs, 3, length_of="source")[1]
    lengths = [
        {example.length_of("source") for example in stream(summary, part)} for part in ("train", "ood")
    ]
    assert lengths == [{1, 2, 3}, {4, 5}]


def test_characters_round_trip():
    characters = Tokenizer(kind="characters")
    assert len(tokenize(characters, "ab c")) == 4
    assert detokenize(characters, tokenize(characters, "ab c")) == "ab c"


def test_sampling_is_uniform_ordered_and_counted():
    tally = Tally(10_000, 10_000)
    kept = [number for number, _ in sample(((number, "") for number in range(10_000)), 1000, tally)]
    assert kept == sorted(kept)
    assert 430 < sum(number < 5000 for number in kept) < 570
    assert (tally.pairs, tally.dropped) == (1000, {"not_sampled": 9000})


def test_a_split_accounts_for_every_pair_and_leaks_no_source(tmp_path):
    pairs = doubling_pairs() * 2 + [("only", "!")]
    _, summary = make_split(tmp_path, pairs, 8, corpus={"drop_final_punctuation": True}, test_size=10)
    counts = read_json(summary)
    assert counts["corpus"]["pairs"] == {
        "lines": len(pairs),
        "pairs": len(pairs) - 1,
        "dropped": {"no_tokens": 1},
    }
    assert sum(counts["parts"].values()) == len(pairs) - 1
    train, held_out, long = (list(stream(summary, part)) for part in ("train", "id", "ood"))
    assert max(e.length for e in train + held_out) == 8 < min(e.length for e in long)
    assert not {e.source for e in train} & {e.source for e in held_out}
    assert len(long) == 10


def test_a_cutoff_can_be_a_quantile(tmp_path):
    pairs = [(f"s{n}", "x " * (n % 10 + 1)) for n in range(100)]
    assert read_json(make_split(tmp_path, pairs, 0.8)[1])["cutoff"] == 8


def test_a_users_test_file_is_never_trained_or_validated_on(tmp_path):
    pairs, test = [(f"s{n}", "x " * (n % 4 + 1)) for n in range(40)], [("short", "x"), ("long", "x " * 9)]
    _, summary = make_split(tmp_path, pairs, None, test)
    assert [[e.source for e in stream(summary, part)] for part in ("id", "ood")] == [["short"], ["long"]]
    assert read_json(summary)["parts"] == {"id": 1, "ood": 1, "train": 38, "valid": 2}


@pytest.mark.parametrize(("cutoff", "lack"), [(1, "training"), (12, "test")])
def test_a_cutoff_that_leaves_nothing_is_refused(tmp_path, cutoff, lack):
    with pytest.raises(EoslabError, match=f"cutoffs = {cutoff} leaves no {lack} data. Targets have 2 to 12"):
        make_split(tmp_path, doubling_pairs(), cutoff)
    assert not (tmp_path / "split/split.json").exists()


@pytest.fixture
def server(monkeypatch):
    """Serves the replies in its list, one a request."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", "6")
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever).start()
        yield f"http://127.0.0.1:{http.server_port}/corpus", replies
        http.shutdown()


def test_a_download_survives_errors_cuts_and_corruption(tmp_path, server):
    url, replies = server
    replies += [(503, b"busy.."), (200, b"cor"), (200, b"wrong!"), (200, b"corpus")]
    download(tmp_path / "corpus", url, hashlib.sha256(b"corpus").hexdigest())
    assert (tmp_path / "corpus").read_bytes() == b"corpus"


def test_a_download_with_the_wrong_checksum_leaves_nothing(tmp_path, server):
    url, replies = server
    replies += [(200, b"wrong!")] * 4
    with pytest.raises(EoslabError, match="Could not download"):
        download(tmp_path / "corpus", url, hashlib.sha256(b"corpus").hexdigest())
    assert not list(tmp_path.iterdir())
