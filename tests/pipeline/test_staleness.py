"""What each kind of change rebuilds, asked of real Snakemake in a path with a space in it."""

import os
import re
import shutil
from collections import Counter

import pytest
import yaml
from support import ROOT, doubling_pairs, eoslab, rows, snakemake

from eoslab.config.load import merged
from eoslab.pipeline.fingerprint import closure

pytestmark = pytest.mark.xdist_group("staleness")
CONFIG = {
    "scale": "smoke",
    "experiments": ["dyck", "mine"],
    "dyck": {"seeds": [1, 2], "conditions": ["eos"]},
    "datasets": {
        "mine": {
            "path": "pairs.tsv",
            "cutoffs": [6, 8],
            "conditions": ["eos"],
            "stops": ["oracle"],
            "models": ["lstm", "stock"],
            "model_options": {
                "lstm": {"steps": 5},
                "stock": {"preset": "tiny_lstm", "steps": 5, "engine": "torch"},
            },
        }
    },
}
TABLES = Counter(["collect_metrics", "tabulate_tables"])
SUMMARIES = TABLES + Counter(["draw_figures", "render_report"])


def seq2seq(runs, *others):
    return Counter(["train_seq2seq", "decode", "score_outputs", "score_states"] * runs + list(others))


class Project:
    """A study with its own copy of the source."""

    def __init__(self, folder):
        self.folder = folder

    def configure(self, changes):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(merged(CONFIG, changes), sort_keys=False))

    def edit(self, module, addition="EDITED = 1\n"):
        with (self.folder / "src/eoslab" / module).open("a") as file:
            file.write(addition)

    @property
    def env(self):
        return {"PYTHONPATH": str(self.folder / "src")}

    def run(self, *words, **options):
        return snakemake(self.folder, "--cores", "2", *words, env=self.env, **options)

    def planned(self, *words):
        done = self.run("--dry-run", *words)
        return Counter(
            re.findall(r"^ *(?:local)?rule (?!all:|tables:)(\w+):", done.stdout + done.stderr, re.M)
        )

    def metrics(self):
        return rows(self.folder / "results/smoke/metrics.csv")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("staleness") / "a study")
    shutil.copytree(ROOT / "src", project.folder / "src")
    (project.folder / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in doubling_pairs()))
    project.configure({})
    project.run()
    return project.folder, shutil.copytree(project.folder, project.folder.with_name("saved"))


@pytest.fixture
def project(finished):
    folder, saved = finished
    shutil.rmtree(folder, ignore_errors=True)
    return Project(shutil.copytree(saved, folder))


def mine(**changes):
    return {"datasets": {"mine": changes}}


def test_nothing_touch_and_reordering_rebuild_nothing(project):
    assert not project.planned()
    reordered = merged(CONFIG, mine(cutoffs=[8, 6]) | {"dyck": {"seeds": [2, 1]}})
    (project.folder / "config.yaml").write_text(yaml.safe_dump(reordered, sort_keys=True))
    for path in [project.folder / "pairs.tsv", *project.folder.glob("src/**/*.py")]:
        path.touch()
    project.edit("train/loop.py", "# A comment is not code.\n")
    assert not project.planned()


def test_an_added_seed_or_cutoff_builds_those_runs(project):
    project.configure({"dyck": {"seeds": [1, 2, 3]}} | mine(cutoffs=[4, 6, 8]))
    assert project.planned() == SUMMARIES + seq2seq(
        2, "split_corpus", "sample_dyck", "train_dyck", "score_dyck"
    )


@pytest.mark.parametrize(
    ("change", "column", "gone"),
    [
        ({"dyck": {"seeds": [1]}}, "seed", "2"),
        (mine(cutoffs=[8]), "setting", "6"),
        ({"experiments": ["mine"]}, "experiment", "dyck"),
    ],
)
def test_a_removal_rebuilds_the_tables_alone_even_without_metadata(project, change, column, gone):
    before = project.metrics()
    project.configure(change)
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned() == SUMMARIES
    project.run("tables")
    assert project.metrics() == [row for row in before if row[column] != gone] != before


def test_a_hyperparameter_rebuilds_that_model_and_undoing_it_the_tables_alone(project):
    before = project.metrics()
    project.configure(mine(model_options={"stock": {"hidden": 8}}))
    assert project.planned() == SUMMARIES + seq2seq(2)
    project.configure({"dyck": {"model": {"hidden": 8}}})
    assert project.planned("tables") == TABLES + Counter(["train_dyck", "score_dyck"] * 2)
    project.run("tables")
    assert project.metrics() != before
    project.configure({})
    assert project.planned("tables") == TABLES
    project.run("tables")
    assert project.metrics() == before


def test_new_contents_under_the_same_name_rebuild_that_experiment(project):
    corpus = project.folder / "pairs.tsv"
    times = corpus.stat()
    corpus.write_text(corpus.read_text().replace("a", "z"))
    os.utime(corpus, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert project.planned() == SUMMARIES + seq2seq(4, "prepare_corpus", "split_corpus", "split_corpus")


def test_a_beam_decodes_again_and_trains_nothing(project):
    project.configure(mine(beams=[1, 4]))
    assert project.planned() == SUMMARIES + Counter(decode=4, score_outputs=4)


@pytest.mark.parametrize(
    ("module", "rebuilt"),
    [
        ("score/bleu.py", SUMMARIES + Counter(score_outputs=4)),
        ("score/stacks.py", SUMMARIES + Counter(score_dyck=2)),
        ("report/table_files.py", Counter(tabulate_tables=1)),
        ("report/figures/curves.py", Counter(draw_figures=1, render_report=1)),
        ("report/page.html", Counter(render_report=1)),
        ("models/rnn_fused.py", SUMMARIES + seq2seq(2)),
        ("kernels/language_model.py", SUMMARIES + Counter(train_dyck=2, score_dyck=2)),
        ("train/loop.py", SUMMARIES + seq2seq(4) + Counter(train_dyck=2, score_dyck=2)),
        ("models/opennmt/learner.py", Counter()),
    ],
)
def test_a_code_edit_rebuilds_what_uses_that_code(project, module, rebuilt):
    project.edit(module)
    assert project.planned() == rebuilt


def test_moving_the_folder_or_deleting_the_metadata_trains_nothing(project):
    moved = Project(project.folder.rename(project.folder.with_name("moved again")))
    assert not moved.planned()
    shutil.rmtree(moved.folder / ".snakemake")
    for path in moved.folder.glob("results/data/**/*"):  # as a copy that does not keep times might leave them
        path.touch()
    assert not moved.planned()


def test_a_finished_run_that_snakemake_asks_for_again_is_not_retrained(project):
    weights = {path: path.stat().st_mtime_ns for path in project.folder.glob("results/runs/dyck/*/weights.*")}
    shutil.rmtree(project.folder / "results/data/dyck")
    assert project.run("dyck", "--forcerun", "train_dyck").stderr.count("already trained") == 2
    assert [path.stat().st_mtime_ns for path in weights] == list(weights.values())


def test_keep_saves_runs_from_a_harmless_edit(project):
    for module in ("train/loop.py", "data/split.py"):
        project.edit(module)
    assert "Kept 8 folders" in eoslab(project.folder, "keep", env=project.env).stdout
    assert project.planned() == SUMMARIES + Counter(score_dyck=2)


def test_one_failure_stops_nothing_else_and_partial_tables_show_the_gap(project):
    project.configure({"dyck": {"seeds": [1, 2, 3]}} | mine(cutoffs=[6, 8, 12]))
    failed = project.run("--keep-going", check=False)
    assert failed.returncode == 1
    assert "datasets.mine.cutoffs = 12 leaves no test data" in failed.stderr
    assert "Traceback" not in failed.stderr
    project.configure({"dyck": {"seeds": [1, 2, 3, 4]}} | mine(cutoffs=[6, 8, 12]))
    printed = project.run("tables", "--config", "partial=true").stdout
    assert "n=3/4" in printed
    assert re.search(r"\| 12 .*missing", printed)


def test_training_depends_on_no_code_of_a_later_stage():
    trainers = [f"eoslab.train.{name}" for name in ("dyck", "seq2seq", "fertility")]
    engines = [
        f"eoslab.models.{name}" for name in ("dyck_fused", "dyck_torch", "rnn_fused", "opennmt.learner")
    ]
    assert {module.split(".")[1] for module in closure(trainers + engines)} == {
        "data",
        "kernels",
        "models",
        "train",
    }
