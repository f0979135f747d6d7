"""What release 0.3 (97b500d) stored: `finished` has three runs that a correction touches and three that none
does, `killed` stopped at checkpoints, and `cohort` at that of a cohort.
"""

import sys

import pytest
from support import eoslab, execute, snakemake
from upgrade.stored import check_adopted_whole, check_resumed, to_train, unpack

from eoslab.core.files import read_json

OPEN = """
import eoslab, pathlib
for run in sorted(pathlib.Path("results/runs").glob("*/*-seed1-*")):
    print(eoslab.load(run).states("([])" if "dyck" in run.parts else "1 2").ndim)
"""


@pytest.fixture
def stored(tmp_path):
    return unpack("release_0_3", tmp_path)


@pytest.mark.study
def test_a_finished_study_is_adopted_whole(stored):
    check_adopted_whole(stored / "finished", runs=6, corrected=["fire", "randomized", "marked"])


def test_stored_runs_open_where_they_lie(stored):
    assert execute(stored / "finished", sys.executable, "-c", OPEN).stdout.split() == ["2"] * 6
    records = stored / "finished/results/smoke/records.jsonl"
    assert "Added 6 of 6" in eoslab(stored, "publish", "--records", records).stdout


@pytest.mark.study
def test_killed_runs_resume_from_their_checkpoints(stored):
    assert {record["engine"] for record in check_resumed(stored / "killed", {500, 2500})} == {
        "fused",
        "torch",
    }


@pytest.mark.study
def test_a_stopped_cohort_goes_on_as_that_release_would_have(stored):
    folder = stored / "cohort"
    snakemake(folder, "--cores", "1", "cohorts")
    records = map(read_json, sorted(folder.glob("results/runs/*/*/run.json")))
    for record, losses in zip(records, read_json(folder / "uninterrupted.json"), strict=True):
        assert record["resumed_at"] == [40]
        assert [point["train_loss"] for point in record["curve"]] == pytest.approx(losses, rel=0.02)


def test_a_run_that_learned_a_final_marker_is_kept_if_the_user_says_so(stored):
    assert to_train(stored / "finished")[0]["sentences"] == 1
    keep = "datasets={sentences: {keep_final_marker: true}}"
    assert to_train(stored / "finished", "--config", keep)[0]["sentences"] == 0


@pytest.mark.parametrize("edited", [False, True])
def test_a_module_that_is_imported_for_its_effect_retrains_only_if_it_was_edited(stored, edited):
    if edited:
        (stored / "finished/setup_lab.py").write_text("print(2)\n")
    assert to_train(stored / "finished")[0]["plugged"] == int(edited)
