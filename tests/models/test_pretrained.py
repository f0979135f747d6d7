import numpy as np
import pytest
import tiny_hub
import torch
from support import doubling_pairs, make_split, ragged

import eoslab
from eoslab.config.load import load
from eoslab.config.runs import expand
from eoslab.core.files import read_json
from eoslab.core.specs.evaluation import Analysis, Decoding
from eoslab.core.vocabulary import BOS
from eoslab.data.examples import stream
from eoslab.decode.outputs import decode
from eoslab.decode.search import search
from eoslab.decode.states import trace
from eoslab.models.pretrained import settings as pretrained
from eoslab.models.pretrained.network import Network
from eoslab.score.analyses import analyse
from eoslab.train import seq2seq


@pytest.fixture(scope="module", params=["causal", "seq2seq"])
def folder(request, tmp_path_factory):
    return tiny_hub.save(tmp_path_factory.mktemp("hub"), request.param)


def run_with(name, conditions="eos", **options):
    own = {"task": "copy", "cutoffs": 8, "models": "hf", "conditions": conditions}
    own["model_options"] = {"hf": {"kind": "pretrained", "name": str(name)} | options}
    return expand(load({"experiments": "mine", "datasets": {"mine": own}}))[0].spec


@torch.no_grad()
def test_cached_steps_of_a_padded_batch_equal_one_pass_over_each_example(folder):
    model, rng = Network(run_with(folder).model).eval(), np.random.default_rng(0)
    sources, targets = (ragged(rng, 4, 7, tiny_hub.WORDS) for _ in range(2))
    for source, target, stepped in zip(sources, targets, trace(model, sources, targets), strict=True):
        whole = model(torch.tensor([source]), torch.tensor([[BOS, *target]]))[1][0]
        np.testing.assert_allclose(stepped.states, whole, atol=1e-4)
    assert search(model, sources, [3, 6, 2, 5], beam=2) == search(
        model, sources, [3, 6, 2, 5], beam=2, rows=1
    )


def test_a_model_is_fine_tuned_in_its_own_tokens_decoded_and_opened(folder, tmp_path):
    run = run_with(folder, steps=30, rate=0.02)
    tokenizers = run.data.corpus.model_dump(include={"source_tokenizer", "target_tokenizer"})
    data, split = make_split(tmp_path, doubling_pairs(60), 8, corpus=tokenizers, test_size=5)
    for example in stream(split, "train"):
        assert example.length == len(example.reference.split()) + example.reference.count("e") <= 8
    weights = tmp_path / "run/weights.safetensors"
    seq2seq.train(weights, run.model_copy(update={"data": data}), split)
    record = read_json(weights.with_name("run.json"))
    assert record["curve"][-1]["valid_loss"] < 0.97 * record["curve"][0]["valid_loss"]
    assert record["versions"][folder.name] == run.model.checksum is not None

    decode(tmp_path / "out.json", Decoding(stops=["eos", "oracle", "probe"], max_length=20), weights, split)
    analyse(tmp_path / "states.json", Analysis(name="attractors", examples=4), weights, split, weights)
    first, tokens = next(stream(split, "ood")), read_json(tmp_path / "out.json")["oracle"]["ood"][0]
    source, text = ("".join(one.split()).replace("▁", " ").strip() for one in (first.source, tokens))
    assert eoslab.load(weights.parent).translate([source], length=first.length) == [text]


def test_what_cannot_work_is_refused_when_the_config_is_read(monkeypatch):
    with pytest.raises(eoslab.EoslabError, match="'adversarial', which the kind pretrained cannot take"):
        run_with("some/model", "adversarial")
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    with pytest.raises(eoslab.EoslabError, match="pip install 'transformers"):
        run_with("some/model")
