"""`eoslab suite`: which model a name stands for, and how it is ranked."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT, code_blocks, eoslab, rows

from eoslab.analysis.results import Cell, Key, Results
from eoslab.cli.suite import config_for
from eoslab.core.errors import EoslabError
from eoslab.store.study import Study
from eoslab.suites import ranking
from eoslab.suites.definition import Suite, suite_names

CORE = Suite("core")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model_of(name, suite=CORE, **changes):
    return Study.of(config_for(suite, name, changes, [], ["parity"], 1)).runs[0].spec.model


def reach(*lengths, bounds=(), flagged=()):
    key = Key("core_copy", "model", "10", "eos", "eos", "reach", "reach")
    return Cell(key, dict(enumerate(lengths)), bounds=frozenset(bounds), flagged_seeds=frozenset(flagged))


@pytest.mark.parametrize(("name", "tasks", "models"), [("core", 10, 10), ("chomsky", 15, 4)])
def test_every_task_of_a_suite_takes_every_published_model(name, tasks, models):
    config = Suite(name).config
    study = Study.of(config | {"experiments": list(config["datasets"]), "seeds": [1]})
    assert len({(folder.run.experiment, folder.run.model) for folder in study.runs}) == tasks * models
    assert {folder.run.recipe for folder in study.runs} == {"reduced"}


@pytest.mark.parametrize("name", suite_names())
def test_the_installed_table_is_that_of_the_published_record(name):
    """If this fails, run `make docs`."""
    suite = Suite(name)
    found = ranking.scores_in(Results(ROOT / "results/published"), suite, list(suite.models))
    installed = ranking.read_scores(suite)
    assert {model: set(own) for model, own in installed.items()} == {
        model: set(own) for model, own in found.items()
    }
    for model, own in found.items():
        for task, cell in own.items():
            assert installed[model][task].values == pytest.approx(cell.values, abs=1e-4)
            assert installed[model][task].bounds == cell.bounds


def test_a_part_is_put_into_the_suites_own_recipe():
    assert model_of("entmax") == model_of("none", attention="entmax")
    assert model_of("fire").positions == "fire"
    assert model_of("linear_rnn", Suite("chomsky")).hidden == 128
    assert not ranking.budget_differences(model_of("entmax"), CORE)


def test_a_model_of_the_users_config_comes_before_a_published_one_of_its_name():
    options = "{plain: {preset: tiny_decoder, steps: 7}, hybrid: {preset: plain, window: 3}}"
    Path("config.yaml").write_text(
        f"datasets: {{mine: {{task: copy, cutoffs: 5, model_options: {options}}}}}"
    )
    model = model_of("hybrid")
    assert (model.steps, model.window) == (7, 3)
    assert "steps is 7, against 5000" in ranking.budget_differences(model, CORE)


def test_an_encoder_decoder_gets_only_the_tasks_that_it_can_read(capsys):
    config = config_for(CORE, "small_lstm", {}, [], [], 2)
    assert len(Study.of(config).runs) == 12
    assert "left out: cycle, s3, flip_flop, recall." in " ".join(capsys.readouterr().out.split())
    with pytest.raises(EoslabError, match="can only generate"):
        config_for(Suite("chomsky"), "small_lstm", {}, [], [], 1)


@pytest.mark.parametrize(
    ("suite", "model", "task", "message"),
    [
        ("cor", "lstm", "copy", "did you mean core"),
        ("core", "rotry", "copy", "did you mean rotary"),
        ("core", "lstm", "cop", "did you mean copy"),
    ],
)
def test_a_misspelt_name_is_refused(suite, model, task, message):
    with pytest.raises(EoslabError, match=message):
        config_for(Suite(suite), model, {}, [], [task], 1)


def test_models_are_placed_by_mean_rank_on_the_tasks_that_all_have_and_ties_share_a_place():
    scores = {
        "weak": {"copy": reach(4, flagged=[0]), "sort": reach(10), "count": reach(150)},
        "one": {"copy": reach(200, 200, 30, bounds=[0, 1]), "sort": reach(11)},
        "other": {"copy": reach(20), "sort": reach(15), "count": reach(10)},
    }
    table, ranked_on = ranking.standings(scores, ["copy", "sort", "count"])
    assert ranked_on == ["copy", "sort"]
    assert table.reset_index().to_numpy().tolist() == [
        ["one", "=1", "1.5", "1-3", "≥20", "1.1", "–"],
        ["other", "=1", "1.5", "1", "2", "1.5", "1"],
        ["weak", "3", "3.0", "1", "0.4†", "1", "15"],
    ]


def test_a_score_on_a_test_has_the_best_seed_beside_the_median():
    cell = replace(reach(0.5, 0.6, 1.0), median=0.6)
    cell = replace(cell, key=cell.key._replace(domain="long", metric="chomsky_accuracy"))
    assert ranking.standings({"rnn": {"parity": cell}}, ["parity"]).table.parity.item() == "0.60 (1.00)"


@pytest.mark.study
def test_the_readmes_plugin_gets_its_place_and_nothing_else_is_trained(tmp_path):
    (tmp_path / "my_lab.py").write_text(code_blocks("../README.md", "python")[0])
    words = re.search(r"eoslab (suite .*)", (ROOT / "README.md").read_text())[1].split()
    words += ["--task", "copy", "--option", "steps=20"]
    assert "steps is 20, against 5000" in eoslab(tmp_path, *words, "--dry-run").stdout
    assert not (tmp_path / "results").exists()
    shown = eoslab(tmp_path, *words).stdout
    assert shown.index("Core-hours left") < shown.index("Mean rank") < shown.rindex("budget differs")
    assert re.search(r"^\w+ \(yours\) +=?1[01] .* 0†$", shown, re.MULTILINE)
    assert re.search(r"^rotary ", shown, re.MULTILINE)
    assert len(rows(tmp_path / "results/quick/runs.csv")) == len(list(tmp_path.glob("results/runs/*/*"))) == 1
