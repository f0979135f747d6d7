"""Runs that train in a cohort, against the same runs alone in stock PyTorch and OpenNMT."""

import os
import signal

import numpy as np
import pytest
from support import doubling_pairs, make_split, seq2seq_run

from eoslab import EoslabError
from eoslab.core.files import read_arrays, read_json
from eoslab.engines.cohort_learner import CohortLearner
from eoslab.evaluate.decode.trained import Trained
from eoslab.models.build import learner_for
from eoslab.train import cohort, seq2seq
from eoslab.train.record import FIRST_NAME

# The large ε keeps Adam from magnifying gradients that are pure rounding.
SHORT = {
    "tiny_transformer": {"layers": 2, "batch_size": 64, "accumulate": 2, "steps": 30, "epsilon": 1e-4},
    "tiny_lstm": {"batch_size": 8, "steps": 30, "epsilon": 1e-4, "dropout": 0, "teacher_forcing": 1},
}
LSTM = {"preset": "tiny_lstm"}
PLATEAU = LSTM | {"schedule": "plateau", "steps": None, "rate": 0.3, "min_rate": 0.02, "batch_size": 64}
MEMBERS = [(6, "eos", 1), (6, "no_eos", 1), (8, "eos", 2)]


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    return {n: make_split(tmp_path_factory.mktemp("data"), doubling_pairs(), n) for n in (6, 8)}


def planned(folder, splits, members=MEMBERS, preset="tiny_transformer", **options):
    """The runs, and their specs and splits as the job takes them."""
    runs, specs = [], []
    for cutoff, condition, seed in members:
        run = seq2seq_run(preset, condition, splits[cutoff][0], **SHORT[preset] | options)
        runs.append(run.model_copy(update={"seed": seed}))
        specs.append(folder / f"{cutoff}-{condition}-{seed}/spec.json")
        specs[-1].parent.mkdir(parents=True)
        specs[-1].write_text(runs[-1].text())
    return runs, specs, [splits[cutoff][1] for cutoff, *_ in members]


def stored(spec):
    return read_json(spec.with_name("run.json")), *read_arrays(spec.with_name("weights.safetensors"))


@pytest.mark.parametrize(
    "options",
    [
        {
            "clip": 0,
            "initial_biases": "uniform",
            "source_markers": 2,
            "schedule": "noam",
            "rate": 0.05,
            "warmup": 9,
        },
        {"clip": 0.2, "label_smoothing": 0.1, "normalization": "sents", "positions": "none", "accumulate": 3},
        {"batch_size": 5},  # under the size of most examples
        {"eos_weight": 0.1},
        LSTM | {"eos_weight": 0.1, "clip": 0.2},
        LSTM | {"teacher_forcing": 0, "decoder_layers": 2, "clip": 0},
        PLATEAU,
    ],
)
def test_each_run_learns_what_it_would_alone(tmp_path, splits, options):
    runs, specs, files = planned(tmp_path, splits, **options)
    cohort.train(specs, files, "cpu")
    for run, spec, split in zip(runs, specs, files, strict=True):
        alone = spec.parent / "alone/spec.json"
        stock = run.model_copy(update={"model": run.model.model_copy(update={"engine": "torch"})})
        seq2seq.train(alone.with_name("weights.safetensors"), stock, split)
        (record, weights, notes), (expected, their_weights, their_notes) = stored(spec), stored(alone)
        assert (record["steps"], record["epochs"], notes) == (
            expected["steps"],
            expected["epochs"],
            their_notes,
        )
        assert record["curve"] == [pytest.approx(point, rel=1e-3) for point in expected["curve"]]
        assert weights.keys() == their_weights.keys()
        for name, array in weights.items():
            np.testing.assert_allclose(array, their_weights[name], atol=1e-3, err_msg=name)
        assert Trained.load(spec.with_name("weights.safetensors")).spec == run


def test_under_plateau_each_run_ends_by_itself_and_keeps_its_best_epoch(tmp_path, splits):
    runs, specs, files = planned(tmp_path, splits, **PLATEAU)
    cohort.train(specs, files, "cpu")
    assert len({stored(spec)[0]["steps"] for spec in specs}) > 1
    for run, spec, split in zip(runs, specs, files, strict=True):
        record, weights, _ = stored(spec)
        data = seq2seq.TrainingData(run, split)
        stock = learner_for(run, data.vocabularies, 6, "torch", "cpu")
        stock.set_weights(weights)
        *earlier, last = (point["valid_loss"] for point in record["curve"])
        kept = np.divide(*stock.loss(data.valid.batch(np.arange(len(data.valid.sizes)))))
        assert kept == pytest.approx(min(earlier), rel=1e-3)
        assert kept < last


@pytest.mark.parametrize(
    "options", [{"dropout": 0.3}, LSTM | {"dropout": 0.5}, LSTM | {"teacher_forcing": 0.3}]
)
def test_dropout_and_teacher_forcing_are_as_strong_as_alone(tmp_path, splits, options):
    members = [(6, "eos", 1), (6, "eos", 2)]
    (run, _), specs, files = planned(tmp_path, splits, members, clip=0, **options)
    first, second = (cohort.Member(spec.parent, files[0]) for spec in specs)
    learner = cohort.Cohort([first, second], "cpu").learner
    rows = np.full((1, 2, first.batches, first.sequences), -1)
    rows[:, :, 0, :8] = np.arange(8)
    learner.steps(rows.repeat(60, 0), 0, np.full((60, 2), 0.01))
    learner.take_loss(0)

    data = seq2seq.TrainingData(run, files[0])
    stock = learner_for(run, data.vocabularies, 6, "torch", "cpu")
    stock.set_weights(learner.weights(0))
    batch = data.training.batch(np.arange(8))
    theirs = [np.divide(*stock.step([batch], number, 0)) for number in range(300)]
    noise = 4 * np.std(theirs) * (2 / 300) ** 0.5
    assert np.mean(theirs) > learner.loss([0], rows[0, :1])[0] + 2 * noise
    learner.steps(rows.repeat(300, 0), 60, np.zeros((300, 2)))
    assert learner.take_loss(0) == pytest.approx(np.mean(theirs), abs=noise)


@pytest.mark.parametrize("options", [{}, LSTM | {"teacher_forcing": 0.5}])
def test_a_run_does_not_depend_on_the_other_members(tmp_path, splits, options):
    jobs = [
        planned(tmp_path / str(len(members)), splits, members, dropout=0.3, **options)[1:]
        for members in (MEMBERS, MEMBERS[:1])
    ]
    for job in jobs:
        cohort.train(*job, "cpu")
    among, alone = (stored(specs[0])[0] for specs, _ in jobs)
    assert (among["cohort"], alone["cohort"]) == (3, 1)
    assert among["curve"] == [pytest.approx(point, rel=1e-4) for point in alone["curve"]]


@pytest.mark.parametrize("options", [{}, PLATEAU])
def test_a_stopped_cohort_resumes_exactly_though_an_upgrade_renames_its_runs(
    tmp_path, splits, monkeypatch, options
):
    whole, broken = (
        planned(tmp_path / name, splits, dropout=0.1, **options)[1:] for name in ("whole", "broken")
    )
    cohort.train(*whole, "cpu")
    steps = CohortLearner.steps
    stop = sorted(stored(spec)[0]["steps"] for spec in whole[0])[0] if options else 16  # once a run has ended

    def stopping(self, rows, first, rates):
        steps(self, rows, first, rates)
        if first + len(rates) == stop:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(CohortLearner, "steps", stopping)
    with pytest.raises(EoslabError, match=f"resumes at step {stop}"):
        cohort.train(*broken, "cpu")
    specs, _ = broken
    specs[0].with_name(FIRST_NAME).write_text(specs[0].parent.name)
    specs[0] = specs[0].parent.rename(tmp_path / "broken/renamed") / "spec.json"
    cohort.train(*broken, "cpu")
    for (record, weights, _), (resumed, same, _) in zip(
        map(stored, whole[0]), map(stored, broken[0]), strict=True
    ):
        assert (resumed["resumed_at"], resumed["epochs"]) == ([stop], record["epochs"])
        assert resumed["curve"] == record["curve"]
        np.testing.assert_equal(same, weights)
    assert not list(tmp_path.rglob("checkpoint.safetensors"))


def test_finished_and_started_runs_are_left_alone(tmp_path, splits):
    runs, specs, files = planned(tmp_path, splits, steps=2)
    seq2seq.train(specs[0].with_name("weights.safetensors"), runs[0], files[0])
    specs[1].with_name("checkpoint.safetensors").write_text("begun")
    cohort.train(specs, files, "cpu")
    assert "cohort" not in stored(specs[0])[0]
    assert specs[1].with_name("checkpoint.safetensors").read_text() == "begun"
    assert stored(specs[2])[0]["cohort"] == 1


def test_a_run_that_diverges_is_named_and_harms_no_other(tmp_path, splits, monkeypatch):
    (_, specs, files), prepare = planned(tmp_path, splits, steps=4), CohortLearner.prepare

    def poisoned(self, *shape):
        prepare(self, *shape)
        self.parameters["generator.bias"].data[1] = np.nan

    monkeypatch.setattr(CohortLearner, "prepare", poisoned)
    with pytest.raises(EoslabError, match=r"diverged for 6-no_eos-1\."):
        cohort.train(specs, files, "cpu")
    assert [spec.with_name("run.json").exists() for spec in specs] == [True, False, True]
