"""The `cohorts` target, within a study."""

import pytest
from support import rows, snakemake

from eoslab.core.files import read_json
from eoslab.store.study import Study

STUDY = ["--cores", "1", "--config", "scale=smoke", "experiments=scan", "device=cpu"]


@pytest.mark.study
def test_a_study_scores_the_runs_that_a_cohort_trained(tmp_path):
    words = [*STUDY, "scan={models: [transformer], cutoffs: [22], stops: [oracle]}"]
    snakemake(tmp_path, "cohorts", *words)
    trained = {path: read_json(path) for path in tmp_path.glob("results/runs/scan/transformer-*/run.json")}
    assert [record["cohort"] for record in trained.values()] == [2, 2]
    snakemake(tmp_path, "results/smoke/metrics.csv", *words)
    assert {path: read_json(path) for path in trained} == trained
    assert {row["condition"] for row in rows(tmp_path / "results/smoke/metrics.csv")} == {"eos", "no_eos"}


def test_a_study_with_no_model_for_a_cohort_is_told_so(tmp_path):
    done = snakemake(tmp_path, "cohorts", *STUDY, "scan={models: [tiny_decoder]}", check=False)
    assert done.returncode
    assert "No model of this study can train in a cohort" in done.stdout + done.stderr


@pytest.mark.parametrize(("watch", "joins"), [(False, ["lstm"] * 2), (True, [])])
def test_a_run_with_validation_scores_trains_alone(watch, joins):
    plain = {"task": "copy", "cutoffs": [5], "models": ["tiny_transformer"]}
    datasets = {"plain": plain, "other": plain | {"models": ["lstm"], "watch": watch}}
    study = Study.of({"experiments": list(datasets), "datasets": datasets})
    assert [folder.run.model for folder in study.for_cohorts() if folder.run.experiment == "other"] == joins
