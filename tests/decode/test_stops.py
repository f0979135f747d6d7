import random

import pytest
from support import doubling_pairs, eoslab, make_split, seq2seq_run

from eoslab.data.examples import stream
from eoslab.decode.outputs import decode
from eoslab.decode.translate import Translator
from eoslab.errors import EoslabError
from eoslab.files import read_json
from eoslab.specs import Decoding, Fertility, FertilityRun
from eoslab.train import fertility, seq2seq

STOPS = ("eos", "fertility", "oracle", "probe", "proportional")
SHORT = [pair for pair in doubling_pairs() if len(pair[1].split()) <= 8]
LONG = [pair for pair in doubling_pairs() if pair not in SHORT]


def whole_run(folder, test, condition="eos", beam=1):
    spec, data = make_split(folder, SHORT, 8, test)
    run, lengths, output = (
        folder / "run/run.json",
        folder / "fertility-8/run.json",
        folder / "run/decoded/a.json",
    )
    seq2seq.train(run, seq2seq_run(condition=condition, data=spec, teacher_forcing=1), data)
    fertility.train(lengths, FertilityRun(data=spec, model=Fertility(steps=100, restarts=1), seed=1), data)
    stops = tuple(stop for stop in STOPS if beam == 1 or stop != "probe")
    decode(output, Decoding(stops=stops, beam=beam, length_penalty=1.0), run, data, 0, lengths)
    return {stop: domains["ood"] for stop, domains in read_json(output).items()}, list(stream(data, "ood"))


@pytest.fixture(scope="module")
def decoded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stops")
    return folder / "run", *whole_run(folder, LONG)


def test_rules_give_the_lengths_that_they_should(decoded):
    _, outputs, examples = decoded
    for stop in ("oracle", "fertility", "proportional"):
        assert [len(output.split()) for output in outputs[stop]] == [example.length for example in examples]
    assert all(4 <= len(output.split()) <= 14 for output in outputs["probe"])


def test_scrambling_the_test_references_changes_no_oracle_free_output(decoded, tmp_path):
    rng = random.Random(0)
    scrambled = [(source, " ".join(rng.choices("abcxyz", k=rng.randint(9, 40)))) for source, _ in LONG]
    outputs, _ = whole_run(tmp_path, scrambled)
    assert {stop for stop in STOPS if outputs[stop] != decoded[1][stop]} == {"oracle"}


@pytest.mark.parametrize("beam", [1, 3])
def test_translate_gives_the_pipelines_outputs(tmp_path, beam):
    outputs, examples = whole_run(tmp_path, LONG[:12], beam=beam)
    for stop in outputs.keys() - {"oracle"}:
        translator = Translator(tmp_path / "run", stop, beam, None)
        assert [translator([example.source])[0] for example in examples] == outputs[stop]
    assert (
        Translator(tmp_path / "run", None, beam, examples[0].length)([examples[0].source])
        == outputs["oracle"][:1]
    )


def test_a_model_without_eos_is_usable_by_itself(tmp_path):
    outputs, examples = whole_run(tmp_path, LONG[:2], "no_eos")
    with pytest.raises(EoslabError, match=r"never stops by itself.*--stop fertility"):
        Translator(tmp_path / "run", None, 1, None)
    text = f"{examples[0].source}\n\n{examples[1].source}\n"
    printed = eoslab(tmp_path, "translate", "run", "--stop", "fertility", input=text).stdout
    assert printed == "{}\n\n{}\n".format(*outputs["fertility"])


@pytest.mark.parametrize(
    ("arguments", "message"), [(("probe", 2, None), "greedy only"), (("oracle", 1, None), "needs --length")]
)
def test_impossible_requests_are_explained(decoded, arguments, message):
    with pytest.raises(EoslabError, match=message):
        Translator(decoded[0], *arguments)
