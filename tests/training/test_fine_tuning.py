"""Trained weights that are used again: `init_from`, more `steps`, and self-training."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from in_process import build, make_data, make_weights, numbers, study_of, trained, write_pairs

import eoslab
from eoslab.core.files import read_arrays, read_json
from eoslab.evaluate.score.dyck import score
from eoslab.models.dyck.fused import FusedDyckLearner
from eoslab.store.study import Study
from eoslab.train import loop
from eoslab.train.fresh import FreshSampler
from eoslab.train.seq2seq import TrainingData

pytestmark = pytest.mark.usefixtures("here", "own_registry")
COPYING = {"task": "copy", "train_lengths": [1, 4], "watch": False}
PLAIN = {"preset": "tiny_decoder", "positions": "relative", "steps": 20}
KINDS = ["tiny_decoder", "tiny_lstm", "tiny_transformer", "tiny_attention_lstm"]
STILL = {"rate": 1e-30, "steps": 2}


def tuned(plain=PLAIN, dataset=COPYING, **changes):
    return study_of(
        **dataset, models=["tuned"], model_options={"plain": plain, "tuned": {"init_from": "plain"} | changes}
    )


def weights_of(run):
    return read_arrays(make_weights(run))[0]


def two_experiments(first, second, plain=PLAIN, **changes):
    shared = {"stops": ["oracle"], "analyses": [], "conditions": ["eos"], "watch": False}
    datasets = {
        "first": shared | first | {"models": ["plain"], "model_options": {"plain": plain}},
        "second": shared
        | second
        | {"models": ["tuned"], "model_options": {"tuned": {"init_from": "first/plain"} | changes}},
    }
    return Study.of({"scale": "smoke", "experiments": ["second"], "datasets": datasets})


def dyck(**settings):
    return make_data(
        Study.of({"scale": "smoke", "experiments": ["dyck"], "dyck": {"conditions": ["eos"]} | settings})
    )


@pytest.mark.parametrize("preset", KINDS)
def test_a_model_starts_from_the_weights_of_its_own_seed_and_condition(preset):
    study = make_data(
        tuned(
            {"preset": preset, "steps": 5},
            COPYING | {"seeds": (1, 2), "conditions": ["eos", "no_eos"]},
            **STILL,
        )
    )
    assert len({run.start.path for run in study.runs}) == 4
    for run in study.runs:
        assert (run.start.spec.seed, run.start.spec.condition) == (run.spec.seed, run.spec.condition)
        torch.testing.assert_close(weights_of(run), weights_of(run.start), atol=1e-20, rtol=0)


def test_the_earlier_run_decides_the_folder_and_is_the_one_that_stands_alone():
    (run,) = tuned(steps=3).runs
    assert (
        run.start.path == study_of(**COPYING, models=["plain"], model_options={"plain": PLAIN}).runs[0].path
    )
    assert tuned(PLAIN | {"steps": 21}, steps=3).runs[0].path != run.path
    swept = tuned(dataset=COPYING | {"sweep": {"rate": [0.1, 0.2], "hidden": [16, 32]}})
    assert sorted({run.start.run.model for run in swept.runs}) == ["plain hidden=16", "plain hidden=32"]


@pytest.mark.parametrize("preset", KINDS)
def test_another_experiments_model_keeps_what_it_knew_and_gains_rows_for_new_words(preset):
    first, second = (COPYING | {"task_options": {"symbols": symbols}} for symbols in (4, 7))
    (run,) = make_data(two_experiments(first, second, {"preset": preset, "steps": 10}, **STILL)).runs
    make_weights(run)
    before, after = (eoslab.load(folder.path) for folder in (run.start, run))
    np.testing.assert_allclose(after.states("3 0 2", length=1), before.states("3 0 2", length=1), atol=1e-6)
    assert set(read_arrays(Path(run.weights))[1]["target"]) == set("0123456")


def test_what_the_earlier_run_saw_is_left_out_of_tests_and_its_lengths_are_marked():
    pairs = [(" ".join(f"{n:b}"),) * 2 for n in range(1, 256)]
    first = {"path": write_pairs("first.tsv", pairs[::2]), "cutoffs": [7], "held_out_share": 0.01}
    second = {"path": write_pairs("second.tsv", pairs), "cutoffs": [5], "test_size": 1000}
    results = build(study := two_experiments(first, second, steps=2))
    seen = {
        row.split('"')[1]
        for row in Path(study.runs[0].start.data.path, "train.jsonl").read_text().splitlines()
    }
    assert set(eoslab.examples(results, domain="ood").source) == {source for source, _ in pairs[31:]} - seen
    assert numbers(results)["ood", "trained_lengths"] > 0


@pytest.mark.parametrize("preset", KINDS)
def test_more_steps_go_on_from_a_finished_run_to_the_same_weights(preset, monkeypatch):
    model = {
        "preset": preset,
        "schedule": "noam",
        "warmup": 5,
        "dropout": 0.1,
        "curriculum": {"start": 2, "steps": 9},
    }
    for steps in (4, 7, 30):
        trained(model | {"steps": steps}, **COPYING)
    trained(model | {"steps": 9, "rate": 0.123}, **COPYING)
    weights, record = trained(model | {"steps": 12}, **COPYING)
    assert record["resumed_at"] == [4, 7]
    Path("afresh").mkdir()
    monkeypatch.chdir("afresh")
    expected, record = trained(model | {"steps": 12}, **COPYING)
    assert record["resumed_at"] == []
    np.testing.assert_equal(weights, expected)


@pytest.mark.parametrize(
    "options", [{"schedule": "cosine", "warmup": 1}, {"schedule": "constant", "eos_from": 0.5}]
)
def test_a_run_whose_steps_depend_on_their_number_starts_afresh(options):
    records = [trained(PLAIN | options | {"steps": steps}, **COPYING)[1] for steps in (4, 8)]
    assert records[1]["resumed_at"] == []


GROWN = {"self_training": {"rounds": 3, "examples": 50}, "steps": 150, "schedule": "constant", "rate": 0.002}
ABLE = {
    "preset": "tiny_decoder",
    "positions": "none",
    "attention": "stick_breaking",
    "hidden": 32,
    "steps": 400,
    "rate": 0.01,
}


def test_self_training_learns_from_its_own_outputs_and_never_from_true_ones(monkeypatch):
    @eoslab.task("two_faced", by_length=True, words=["a", "b", "secret"])
    def two_faced(rng, length):
        """Copying, except that a long example's true target is a word that no short one has."""
        text = " ".join(rng.choice(["a", "b"], length))
        return text, text if length <= 4 else "secret"

    batches = {}
    batch = FreshSampler.batch
    monkeypatch.setattr(
        FreshSampler, "batch", lambda self, key, step: batches.setdefault(step, batch(self, key))
    )
    study = make_data(
        tuned(ABLE, COPYING | {"task": "two_faced", "tests": {"far": {"lengths": [7, 8]}}}, **GROWN)
    )
    (run,) = study.runs
    make_weights(run.start)
    batches.clear()
    results = build(study)
    words = np.array(["", "", "", "", *read_arrays(Path(run.weights))[1]["target"]])
    assert not any("secret" in words[own.targets] for own in batches.values())
    assert [batches[step].sources.shape[1] for step in (0, 49, 50, 99, 100, 149)] == [5, 5, 6, 6, 7, 7]
    for own in batches.values():  # no output that ended early was kept
        assert ((own.targets > 3).sum(1) >= (own.sources > 3).sum(1)).all()
    assert len(read_json(Path(run.marker))["self_labelled"]) == 3
    assert 0 < numbers(results)["far", "trained_lengths"] < 1


def test_self_training_keeps_nothing_of_a_model_that_always_ends_early(monkeypatch):
    monkeypatch.setattr("eoslab.runner.training.own_outputs", lambda *given: ["1 2 3 4"] * len(given[-1]))
    (run,) = make_data(tuned(**GROWN | {"steps": 3})).runs
    make_weights(run)
    assert read_json(Path(run.marker))["self_labelled"] == [0, 0, 0]


def test_self_training_has_room_for_outputs_that_are_far_longer_than_their_sources(monkeypatch):
    def ends_after_50(model, sources, least, endings, most):
        return [[4] * limit for limit in most], [[min(50, limit) for limit in most]]

    monkeypatch.setattr("eoslab.evaluate.decode.stops.greedy", ends_after_50)
    rounds = {"rounds": 2, "growth": 22, "examples": 20}  # the source alone gives a limit of 26 tokens
    (run,) = make_data(tuned(dataset=COPYING | {"task": "count"}, steps=2, self_training=rounds)).runs
    make_weights(run)
    assert read_json(Path(run.marker))["self_labelled"][1] == 20


OPTIONS = {
    "eos": {"eos_weight": 0.1, "eos_from": 0.5},
    "loss": {"loss": "squared"},
    "cosine": {"schedule": "cosine", "warmup": 4, "validate_every": 3},
    "curriculum": {"curriculum": {"start": 1, "steps": 15}},
    "mix": {"mix": [{"lengths": [6, 8], "share": 0.2}, {"task": "reverse", "lengths": [1, 5], "share": 0.2}]},
    "pack": {"pack": 40, "positions": "offset"},
    "init_from": {"init_from": "able"},
    "self_training": {"init_from": "able", "self_training": {"rounds": 4, "examples": 30}, "rate": 0.003},
}
DATASETS = {
    "aligned": {"readout": "aligned", "conditions": None},
    "blanks": {"readout": "blanks", "conditions": None},
    "fixed curriculum": {"train_lengths": None, "cutoffs": [5]},
}


@pytest.mark.parametrize("name", [*OPTIONS, *DATASETS])
def test_a_stopped_run_resumes_to_the_same_weights(name, monkeypatch):
    eoslab.loss("squared")(lambda logits, labels, _: (1 - logits.softmax(1)[range(len(labels)), labels]) ** 2)
    own = OPTIONS.get(name, OPTIONS["curriculum"]) | {"steps": 20, "dropout": 0.1}
    options = {
        "able": ABLE | {"steps": 150},
        "model": own if "init_from" in own else own | {"preset": "tiny_decoder"},
    }
    (run,) = make_data(
        study_of(**COPYING | DATASETS.get(name, {}), models=["model"], model_options=options)
    ).runs
    expected = weights_of(run)
    record = read_json(Path(run.marker))
    assert name != "self_training" or sum(record["self_labelled"])
    for path in Path(run.path).iterdir():
        path.unlink()

    check, stops = loop._check, [6, 14]

    def stop_at_two_steps(loss, state):
        if stops and state.step == stops[0]:
            stops.pop(0)
            os.kill(os.getpid(), signal.SIGTERM)
        check(loss, state)

    monkeypatch.setattr(loop, "_check", stop_at_two_steps)
    for _ in range(2):
        with pytest.raises(eoslab.EoslabError, match="Told to stop"):
            make_weights(run)
    np.testing.assert_equal(weights_of(run), expected)
    assert read_json(Path(run.marker))["curve"] == record["curve"]


def closing(run):
    score(
        path := Path(run.scores.path),
        make_weights(run),
        run.asked.data,
        [Path(run.data.marker), Path(run.tests.marker)],
    )
    return {
        row["domain"]: row["value"]
        for row in read_json(path)["metrics"]
        if row["metric"] == "closing_accuracy"
    }


def test_dyck_takes_the_same_options():
    eoslab.loss("unsure")(lambda logits, labels, tokens: logits.square().sum(1) + logits[:, tokens.eos])
    options = {
        "light": {"eos_weight": 0.1},
        "late": {"eos_from": 0.5},
        "growing": {"curriculum": {"start": 24, "steps": 5}},
        "own": {"loss": "unsure"},
        "primed": {"mix": [{"lengths": [50, 60], "share": 0.2}]},
        "tuned": {"init_from": "light"},
    }
    settings = {"train_lengths": [20, 40], "model": {"steps": 10, "schedule": "constant"}}
    study = dyck(**settings, models=["lstm", *options], model_options=options)
    assert len({weights_of(run)["output.bias"].tobytes() for run in study.runs}) == 7
    (still,) = dyck(**settings, models=["still"], model_options={"still": {"init_from": "lstm"} | STILL}).runs
    assert still.start.path == dyck(**settings).runs[0].path
    np.testing.assert_equal(weights_of(still), weights_of(still.start))


def test_dyck_mixes_in_longer_strings_and_its_score_is_marked(monkeypatch):
    lengths = []
    step = FusedDyckLearner.step

    def watched(self, batches, *rest):
        lengths.extend((batches[0] < 4).sum(1))
        return step(self, batches, *rest)

    monkeypatch.setattr(FusedDyckLearner, "step", watched)
    model = {"steps": 100, "schedule": "constant", "mix": [{"lengths": [80, 90], "share": 0.2}]}
    (run,) = dyck(train_lengths=[20, 40], test_lengths=[80, 120], model=model).runs
    closing(run)
    assert all(20 <= length <= 40 or 80 <= length <= 90 for length in lengths)
    assert np.mean(np.array(lengths) >= 80) == pytest.approx(0.2, abs=0.05)
    marked = [
        row for row in read_json(Path(run.scores.path))["metrics"] if row["metric"] == "trained_lengths"
    ]
    assert [(row["domain"], 0 < row["value"] < 1) for row in marked] == [("ood", True)]
    with pytest.raises(eoslab.EoslabError, match="takes only `lengths`"):
        dyck(model={"mix": [{"task": "copy", "lengths": [4, 8], "share": 0.2}]})


def test_dyck_takes_an_intervention_which_fits_on_training_strings():
    fitted = []

    @eoslab.intervention("forget")
    class Forget:
        def __init__(self, after: int = 0):
            self.after = after

        def fit(self, states, steps):
            fitted.append((list(states), int(steps.max()) + 1))

        def edit(self, states, site):
            return states * (site.step < self.after)

    options = {
        name: {"weights_of": "lstm", "intervention": "forget", "after": after}
        for name, after in (("late", 40), ("never", 999))
    }
    study = dyck(
        train_lengths=[20, 40], test_lengths=[80, 120], models=["lstm", *options], model_options=options
    )
    runs = {run.run.model: run for run in study.runs}
    plain, late, never = (closing(runs[name]) for name in ("lstm", *options))
    assert fitted[-1] == (["hidden0", "cell0"], 40)
    assert never == pytest.approx(plain)
    assert late["id"] == pytest.approx(plain["id"])
    assert late["ood"] != pytest.approx(plain["ood"])
    assert eoslab.load(runs["late"].path).states("()" * 30).any(1).tolist() == [True] * 40 + [False] * 20


def test_a_cluster_reads_back_a_study_whose_runs_depend_on_others():
    options = {
        "tuned": {"init_from": "lstm"},
        "edited": {"weights_of": "tuned", "intervention": "clamp_counter", "cells": 2},
    }
    for study in (
        dyck(models=list(options), model_options=options),
        two_experiments(COPYING, COPYING),
        tuned(**GROWN),
    ):
        assert Study.thaw(json.loads(json.dumps(study.frozen()))).folders.keys() == study.folders.keys()


def test_fine_tuning_draws_new_examples_and_may_keep_a_scales_name():
    options = {"plain": PLAIN, "lstm": {"init_from": "plain"}}
    (run,) = make_data(study_of(**COPYING, models=["lstm"], model_options=options)).runs
    first, second = (
        TrainingData(own.spec, Path(run.data.marker)).sampler().batch(0) for own in (run.start, run)
    )
    assert not np.array_equal(first.sources, second.sources)
