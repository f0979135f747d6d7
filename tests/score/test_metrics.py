import numpy as np
import pytest
import torch
from support import dyck_run, make_split

from eoslab.data.dyck import PAD, generate
from eoslab.files import read_arrays, read_json, write_json
from eoslab.models.dyck_torch import LanguageModel
from eoslab.score import dyck, outputs
from eoslab.score.errors import error_kind
from eoslab.score.mechanisms import attractor_exit_rate, attractor_motion, length_manifold
from eoslab.score.stacks import closing_accuracy, closing_counts, stack_names, stacks
from eoslab.specs import Scoring
from eoslab.train.dyck import train


def metrics(path):
    return {(row["stop"], row["domain"], row["metric"]): row["value"] for row in read_json(path)["metrics"]}


def test_closing_accuracy_worked_example():
    string = np.array([[0, 1, 3, 1, 3, 2, 4, PAD]], np.uint8)  # ( [ ] [ ] ) EOS
    assert stack_names(string[0], 2) == ["a", "ab", "a", "ab", "a", ""]
    # The chances of ) and ] after each symbol. The open bracket is 1, 1, 3, 1 and 5 symbols back.
    closers = [(0.09, 0.01), (0.1, 0.5), (0.7, 0.3), (0.5, 0.5), (0.9, 0.1), (0, 1), (0, 1), (0, 1)]
    probabilities = np.zeros((5, 1, 8))
    probabilities[2:4, 0] = np.transpose(closers)
    counts = closing_counts(probabilities, stacks(string, 2), 2)
    assert counts[:, [1, 3, 5]].tolist() == [[2, 0, 1], [3, 1, 1]]
    assert closing_accuracy(counts) == pytest.approx((2 / 3 + 0 + 1) / 3)


@pytest.mark.parametrize("condition", ["eos", "random_cutoff"])
def test_chunked_dyck_scores_equal_a_plain_loop(tmp_path, monkeypatch, condition):
    run = dyck_run(condition, test_size=40, test_lengths=[150, 200], model={"steps": 150})
    generate(tmp_path / "data", run.data)
    train(tmp_path / "weights.safetensors", run, tmp_path / "data")
    probes = []
    fit = dyck.LogisticRegression.fit
    monkeypatch.setattr(
        dyck.LogisticRegression, "fit", lambda self, *data: probes.append(self) or fit(self, *data)
    )
    monkeypatch.setattr(dyck, "_CHUNK_TOKENS", 1)
    dyck.score(tmp_path / "scores.json", tmp_path / "weights.safetensors", tmp_path / "data")

    model = LanguageModel(read_arrays(tmp_path / "weights.safetensors")[0])
    losses, closings, empty, said = [], {}, [], []
    for padded in read_arrays(tmp_path / "data")[0]["ood"]:
        string, stack = padded[padded != PAD].tolist(), []
        states = model(torch.tensor([string]))[0].detach()
        chances = model.output(states).softmax(-1).detach().numpy()
        losses += [
            -np.log(chances[t, symbol]) for t, symbol in enumerate(string[1:] + [4] * (condition == "eos"))
        ]
        said += probes[0].predict(states.numpy()).tolist()
        for t, symbol in enumerate(string):
            stack = [*stack, t] if symbol < 2 else stack[:-1]
            empty.append(not stack)
            if stack:
                right = chances[t, 2 + string[stack[-1]]] > 0.8 * chances[t, 2:4].sum()
                closings.setdefault(t - stack[-1], []).append(right)
    empty, agrees = np.array(empty), np.equal(empty, said)
    expected = {
        "closing_accuracy": np.mean([np.mean(answers) for answers in closings.values()]),
        "perplexity": np.exp(np.mean(losses)),
        "probe_accuracy": agrees.mean(),
        "probe_balanced_accuracy": (agrees[empty].mean() + agrees[~empty].mean()) / 2,
        "probe_baseline": 1 - empty.mean(),
    }
    found = metrics(tmp_path / "scores.json")
    assert {name: found["", "ood", name] for name in expected} == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("a b c", None),
        ("a b", "stopped_early"),
        ("", "stopped_early"),
        ("a b c c", "ran_on"),
        ("a b b", "repeated"),
        ("a x c", "unrelated"),
        ("a c b", "misplaced"),
    ],
)
def test_kinds_of_error(output, kind):
    assert error_kind(output.split(), ["a", "b", "c"]) == kind


def test_output_scores_worked_example(tmp_path):
    test = [("jump around left thrice", "a b c"), ("walk", "a b c"), ("run", "a b c d"), ("look", "a b c d")]
    spec, data = make_split(tmp_path, [("x", "a"), ("y", "a")], 2, test)
    spec = spec.corpus.model_copy(update={"source": "scan"})
    decoded = [tmp_path / f"beam{width}-x.json" for width in (1, 4)]
    for path in decoded:
        write_json(path, {"eos": {"id": ["a"], "ood": ["a b", "a b c", "a b c d", "a b b d"]}})
    outputs.score(tmp_path / "scores.json", Scoring(metrics=["exact_match"]), spec, data, decoded)
    found = metrics(tmp_path / "scores.json")
    expected = {"exact_match": 0.5, "exact_length": 0.75, "output_length": 3.25, "error_stopped_early": 0.25}
    expected |= {
        "error_repeated": 0.25,
        "exact_match_with_template": 0,
        "exact_match_without_template": 2 / 3,
    }
    assert {name: found["eos", "ood", name] for name in expected} == expected
    assert found["eos_beam4", "id", "exact_match"] == 1


@pytest.mark.parametrize("planted", [True, False])
def test_the_length_manifold(planted):
    rng = np.random.default_rng(0)
    strings, positions = np.indices((100, 50)).reshape(2, -1)
    groups = (positions + rng.integers(10, size=5000)) // 10  # the group alone says much about position
    states = rng.normal(size=(6, 8))[groups] * 5 + rng.normal(size=(5000, 8)) * 0.1
    states[:, 0] += 0.3 * positions * planted
    real, control = length_manifold(states, positions, groups, strings)
    assert (real, control) == pytest.approx((float(planted), 0), abs=0.03)


@pytest.mark.parametrize("planted", [True, False])
def test_the_length_attractor(planted):
    steps = np.random.default_rng(0).normal(size=(50, 30, 8))
    steps[:, 21:] *= 0.1 if planted else 1
    prefers_eos = np.tile(np.arange(30) >= 20 if planted else np.arange(30) == 20, (50, 1))
    assert attractor_motion(steps.cumsum(axis=1), prefers_eos) == pytest.approx(
        0.1 if planted else 1, rel=0.05
    )
    assert attractor_exit_rate(prefers_eos) == (0 if planted else 1)


def test_the_attractor_is_undefined_if_eos_is_never_preferred():
    never = np.zeros((3, 9), bool)
    assert attractor_motion(np.ones((3, 9, 2)), never) is attractor_exit_rate(never) is None
