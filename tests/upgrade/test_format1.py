"""What release 0.1 (c63bac5) stored: a finished study with every kind of model, and one killed in training.

The archive holds both folders as that release left them, `.snakemake/` included.
"""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from support import eoslab, planned, rows, snakemake

from eoslab import load, metrics, revisions
from eoslab.config.arguments import settings_from
from eoslab.data import dyck as dyck_data
from eoslab.data.prepare import prepare
from eoslab.data.split import split
from eoslab.files import read_arrays, read_json, read_rows
from eoslab.pipeline.folders import DyckStrings, LengthSplit, PreparedCorpus
from eoslab.pipeline.study import Study
from eoslab.pipeline.upgrade import adopt
from eoslab.specs import DyckRun, FertilityRun, Seq2SeqRun
from eoslab.train import dyck, fertility, seq2seq


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def contents(folder):
    return {
        path.read_bytes()
        for part in ("runs", "data")
        for path in folder.glob(f"results/{part}/**/*.*")
        if path.is_file()
    }


def numbers(folder):
    found = rows(folder / "results/smoke/metrics.csv")
    return {
        tuple(text for name, text in row.items() if name != "value"): float(row["value"]) for row in found
    }


@pytest.mark.study
def test_a_finished_study_is_adopted_whole(stored):
    folder = stored / "finished"
    files, before = contents(folder), numbers(folder)
    assert not [rule for rule in planned(folder) if rule.startswith(("train_", "prepare_", "sample_"))]
    done = snakemake(folder, "--cores", "2", "tables")
    assert "other code" not in done.stdout
    assert files <= contents(folder)
    assert (
        len(list(folder.glob("results/runs/*/*-seed1-*")))
        == len(rows(folder / "results/smoke/runs.csv"))
        == 9
    )
    after = numbers(folder)
    # On another CPU type, rounding may turn a barely trained model's choice of token.
    assert np.mean([after[key] == pytest.approx(value, abs=1e-3) for key, value in before.items()]) > 0.9
    assert not planned(folder, "tables")
    assert "Kept 0 folders" in eoslab(folder, "keep").stdout


@pytest.mark.study
def test_killed_runs_resume_from_their_checkpoints(stored):
    folder = stored / "killed"
    steps = {read_arrays(path)[1]["place"]["step"] for path in folder.glob("results/runs/*/*/checkpoint.*")}
    snakemake(folder, "--unlock")
    snakemake(folder, "--cores", "2", "--until", "train_seq2seq")
    records = [read_json(run / "run.json") for run in folder.glob("results/runs/scan/*")]
    assert {record["steps"] for record in records} == {300, 3000}
    assert {step for record in records for step in record["resumed_at"]} == steps


def test_stored_runs_open_where_they_lie(stored):
    results = stored / "finished/results"
    for run in results.glob("runs/[sm]*/*-eos-*"):
        (tests,) = results.glob(f"data/{run.parent.name}/split-*/ood.jsonl")
        (decoded,) = run.glob("decoded/beam1-??????????.json")
        for stop, outputs in read_json(decoded).items():
            if stop != "oracle":
                ours = load(run).translate([row[0] for row in read_rows(tests)], stop)
                limit = max(len(text.split()) for text in outputs["ood"])  # the default is higher now
                cut = [" ".join(text.split()[:limit]) for text in ours]
                assert np.mean(np.equal(cut, outputs["ood"])) > 0.9, (run, stop)
    assert load(next(results.glob("runs/dyck/*-eos-*"))).states("([])()").shape == (6, 20)
    table = metrics(results / "smoke")
    assert table.value.tolist() == list(numbers(stored / "finished").values())
    assert not table.duplicated(list(table.columns[:8])).any()
    assert "Added 9 of 9" in eoslab(stored, "publish", "--records", results / "smoke/records.jsonl").stdout


def test_what_rests_on_a_misread_file_is_not_adopted(stored, monkeypatch):
    monkeypatch.chdir(stored / "finished")
    (pairs,) = Path().glob("results/data/mine/corpus-*/pairs.jsonl")
    pairs.write_text(pairs.read_text().replace("a", "Ã¤"))
    for _ in range(2):
        adopt(study := Study.of(settings_from([])))
        lacking = {path for path in study.folders if not Path(path).exists()}
        assert lacking == {path for path in study.folders if "/mine/" in path} != set()


def test_results_are_the_releases_unless_a_revision_was_raised(stored, monkeypatch):
    """If this fails, a change has altered results. Mend it, or raise the revision of its part or stage."""
    monkeypatch.chdir(stored / "finished")
    study = Study.of(settings_from([]))
    unchanged = [folder for folder in study.folders.values() if not revisions.raised(folder.uses)]
    assert adopt(study) == len(unchanged)
    for folder in unchanged:
        shutil.rmtree(again := stored / "again", ignore_errors=True)
        made = [again / Path(path).name for path in folder.files]
        if isinstance(folder, DyckStrings):
            dyck_data.generate(made[0], folder.spec)
            np.testing.assert_equal(read_arrays(made[0]), read_arrays(Path(folder.marker)))
        elif isinstance(folder, PreparedCorpus | LengthSplit):
            if isinstance(folder, LengthSplit):
                split(made[0], folder.spec, Path(folder.corpus.marker))
            else:
                prepare(made[0], folder.spec, [Path(name) for name in folder.source.files])
            assert [p.read_bytes() for p in made[1:]] == [Path(p).read_bytes() for p in folder.files[1:]]
        else:
            stage = {DyckRun: dyck, Seq2SeqRun: seq2seq, FertilityRun: fertility}[type(folder.spec)]
            stage.train(made[1], folder.spec, Path(folder.data.marker))
            ours, theirs = (early_losses(read_json(path)) for path in (made[0], Path(folder.marker)))
            assert ours == pytest.approx(theirs, rel=2e-3), folder.path


def early_losses(record):
    """Later ones drift apart on another CPU type."""
    if "curve" not in record:
        return [error for _, error in record["held_out_errors"]]
    return [point[name] for point in record["curve"][:5] for name in ("train_loss", "valid_loss")]
