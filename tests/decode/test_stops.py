import random
import shutil
from itertools import count

import pytest
import torch
from support import doubling_pairs, eoslab, make_split, seq2seq_run

from eoslab import Until, load
from eoslab import stop as register_stop
from eoslab.config.expansion import expand
from eoslab.config.load import load as load_config
from eoslab.core.errors import EoslabError
from eoslab.core.files import read_arrays, read_json, write_arrays, write_json
from eoslab.core.specs.evaluation import Decoding
from eoslab.core.specs.runs import Fertility, FertilityRun
from eoslab.core.vocabulary import EOS
from eoslab.data.examples import stream
from eoslab.evaluate.decode.outputs import decode
from eoslab.evaluate.decode.stops import limits
from eoslab.evaluate.decode.trained import Trained
from eoslab.train import fertility, seq2seq

STOPS = ("eos", "fertility", "oracle", "probe", "proportional")
SHORT = [pair for pair in doubling_pairs() if len(pair[1].split()) <= 8]
LONG = [pair for pair in doubling_pairs() if pair not in SHORT]


def whole_run(folder, test, condition="eos", beam=1):
    spec, data = make_split(folder, SHORT, 8, test)
    run, lengths, output = (
        folder / "run/weights.safetensors",
        folder / "fertility-8/weights.safetensors",
        folder / "run/decoded/a.json",
    )
    seq2seq.train(run, seq2seq_run(condition=condition, data=spec, teacher_forcing=1), data)
    fertility.train(lengths, FertilityRun(data=spec, model=Fertility(steps=100, restarts=1), seed=1), data)
    stops = tuple(stop for stop in STOPS if beam == 1 or stop != "probe")
    decode(output, Decoding(stops=stops, beam=beam, length_penalty=1.0), run, data, lengths)
    write_json(
        run.with_name("decoding.json"), {"decoding": {"stops": [], "length_penalty": 1}, "outputs": "a"}
    )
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
    run = load(tmp_path / "run")
    for stop in outputs.keys() - {"oracle"}:
        assert [run.translate([example.source], stop, beam)[0] for example in examples] == outputs[stop]
    assert run.translate([examples[0].source], beam=beam, length=examples[0].length) == outputs["oracle"][:1]


def test_a_corrected_eos_ends_a_light_models_outputs_sooner(tmp_path):
    spec, data = make_split(tmp_path, SHORT, 8, LONG)
    weights, output = tmp_path / "run/weights.safetensors", tmp_path / "run/decoded/a.json"
    seq2seq.train(weights, seq2seq_run(data=spec, eos_weight=0.01), data)
    decode(output, Decoding(stops=("eos", "corrected_eos")), weights, data)
    light, corrected = (read_json(output)[stop]["ood"] for stop in ("eos", "corrected_eos"))
    assert corrected != light
    assert all(map(str.startswith, light, corrected))


def test_a_model_without_eos_is_usable_by_itself(tmp_path):
    outputs, examples = whole_run(tmp_path, LONG[:2], "no_eos")
    with pytest.raises(EoslabError, match=r"never stops by itself.*--stop fertility"):
        load(tmp_path / "run").translate(["a"])
    assert load(tmp_path / "run").states(examples[0].source).shape == (examples[0].length, 16)
    text = f"{examples[0].source}\n\n{examples[1].source}\n"
    printed = eoslab(tmp_path, "translate", "run", "--stop", "fertility", input=text).stdout
    assert printed == "{}\n\n{}\n".format(*outputs["fertility"])


@pytest.mark.parametrize(
    ("arguments", "message"), [(("probe", 2, None), "greedy only"), (("oracle", 1, None), "needs --length")]
)
def test_impossible_requests_are_explained(decoded, arguments, message):
    with pytest.raises(EoslabError, match=message):
        load(decoded[0]).translate(["a"], *arguments)


def test_states_are_those_from_which_each_output_token_came(decoded):
    run, source = load(decoded[0]), decoded[2][0].source
    arrays, notes = read_arrays(decoded[0] / "weights.safetensors")
    logits = run.states(source, length=9) @ arrays["output.weight"].T + arrays["output.bias"]
    words = [notes["target"][best] for best in logits[:, 4:].argmax(1)]
    assert words == run.translate([source], length=9)[0].split()


@pytest.mark.parametrize("max_length", [None, 6])
def test_the_length_limit_is_generous_or_else_is_reported(decoded, tmp_path, capsys, max_length):
    folder, _, examples = decoded
    split = folder.with_name("split") / "split.json"
    decode(
        tmp_path / "out.json",
        Decoding(stops=["eos"], max_length=max_length),
        folder / "weights.safetensors",
        split,
    )
    hits = sum(len(text.split()) == max_length for text in read_json(tmp_path / "out.json")["eos"]["ood"])
    assert len(read_json(tmp_path / "out.limits.json")["cut"]["eos"]["ood"]) == hits
    assert bool(hits) == ("Raise `max_length`" in capsys.readouterr().err) == bool(max_length)
    assert limits(Trained.load(folder / "weights.safetensors"), [["a"]], Decoding(stops=[])) == [42]
    assert max(example.length for example in examples) < 42


@pytest.mark.parametrize("beam", [1, 2])
def test_a_short_source_has_room_for_a_long_reference_and_the_cut_never_lands_on_its_end(tmp_path, beam):
    test = [(source, " ".join(["a"] * length)) for source, length in {"u": 41, "v": 42, "w": 60}.items()]
    spec, data = make_split(tmp_path, SHORT, 8, test)
    weights, output = tmp_path / "run/weights.safetensors", tmp_path / "run/decoded/a.json"
    seq2seq.train(weights, seq2seq_run(data=spec, steps=1), data)
    arrays, notes = read_arrays(weights)
    arrays["output.bias"][EOS] = -1e9  # so that every output runs to its limit
    write_arrays(weights, arrays, notes)
    decode(output, Decoding(stops=("eos",), beam=beam), weights, data)
    assert sorted(len(text.split()) for text in read_json(output)["eos"]["ood"]) == [42, 94, 130]
    assert read_json(output.with_suffix(".limits.json"))["cut"]["eos"]["ood"] == [0, 1, 2]


@pytest.mark.parametrize(
    ("ends_at", "max_length", "expected"), [(30, None, 30), (120, None, 120), (600, None, 42), (120, 50, 50)]
)
def test_new_text_has_room_for_a_long_output_and_a_cut_is_reported(
    decoded, tmp_path, capsys, own_registry, ends_at, max_length, expected
):
    @register_stop("late")
    def late(prompts):
        calls = count()
        return Until(state=lambda states: torch.full((len(states),), next(calls) == ends_at - 1))

    folder = shutil.copytree(decoded[0], tmp_path / "run")
    write_json(
        folder / "decoding.json", {"decoding": {"stops": [], "max_length": max_length}, "outputs": "a"}
    )
    (output,) = load(folder).translate(["a"], stop="late")
    assert len(output.split()) == expected
    assert ("1 of 1 outputs did not end" in capsys.readouterr().err) == (expected < ends_at)


def test_training_warns_of_a_limit_below_its_targets(decoded, tmp_path, capsys):
    seq2seq.train(
        tmp_path / "weights.safetensors",
        seq2seq_run(steps=1),
        decoded[0].with_name("split") / "split.json",
        max_length=7,
    )
    assert "max_length is 7, but training targets have up to 8 tokens" in capsys.readouterr().err


def test_the_oracle_runs_past_the_reference_for_a_metric_that_looks_round_it(decoded, tmp_path):
    folder, _, examples = decoded
    config = {"experiments": "translation", "translation": {"stops": "oracle"}}
    (decoding,) = expand(load_config(config))[0].evaluation.decodings
    decode(
        tmp_path / "out.json",
        decoding,
        folder / "weights.safetensors",
        folder.with_name("split") / "split.json",
    )
    outputs = read_json(tmp_path / "out.json")["oracle"]["ood"]
    assert [len(text.split()) for text in outputs] == [example.length + 7 for example in examples]
