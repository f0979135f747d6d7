"""The committed record, and what the README says of it."""

import re
import runpy
import shutil
from statistics import fmean

from support import ROOT, rows

from eoslab.analysis import published
from eoslab.analysis.collect import collect
from eoslab.analysis.contents import Contents
from eoslab.analysis.records import read_records
from eoslab.analysis.results import Cell, Key, Results
from eoslab.config.dataset import Dataset
from eoslab.config.load import load
from eoslab.core import registry, revisions
from eoslab.core.specs.runs import run_class
from eoslab.papers.newman.state_figures import dyck_states
from eoslab.report import cells

PUBLISHED = ROOT / "results/published"


def test_metrics_csv_follows_from_the_records(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    records = {str(path): "" for path in PUBLISHED.glob("runs/*")}
    shutil.copy(PUBLISHED / ".tracks-papers", tmp_path)
    collect(tmp_path / "metrics.csv", Contents(records=records, comparisons=published.comparisons()))
    assert rows(tmp_path / "metrics.csv") == rows(PUBLISHED / "metrics.csv")
    ours, stored = (
        sorted((row["claim"], row["verdict"]) for row in rows(folder / "verdicts.csv"))
        for folder in (tmp_path, PUBLISHED)
    )
    assert ours == stored


def test_every_record_opens_with_its_recipe_and_holds_no_corpus_text_or_path():
    sections = load({}).sections
    dataset = Dataset(task="copy", cutoffs=[5])
    for record in read_records(PUBLISHED / "runs"):
        label = record["label"]
        spec = run_class(record["run"]["spec"]).model_validate(record["run"]["spec"])
        assert sections.get(label["experiment"], dataset).recipe(spec) == label["recipe"]
        generated = label["data"] in ("dyck", *registry.tasks)
        assert generated or not {"examples", "sample", "projection"} & record["details"].keys()
        assert not re.search(r"'/\w+/", repr(record))


def test_the_record_stays_small():
    assert fmean(path.stat().st_size for path in PUBLISHED.glob("runs/*")) < 12_500
    assert (PUBLISHED / "report.html").stat().st_size < 18e6


def test_each_of_the_papers_dyck_and_scan_cells_has_five_seeds_at_its_recipe():
    results = Results(PUBLISHED)
    wanted = [results.cell(key) for key in results.paper if key.experiment in ("dyck", "scan")]
    assert len(wanted) == 99
    assert [cell.key for cell in wanted if len(cell.values) < 5] == []
    assert {cell.recipe for cell in wanted} == {"paper"}


def test_a_superseded_run_still_opens_and_is_in_no_table():
    def runs(folder):
        records = read_records(PUBLISHED / folder)
        return {(published.file_of(one["label"]), str(one["run"].get("revisions"))) for one in records}

    assert runs("superseded")
    assert not runs("superseded") & runs("runs")


def test_no_run_in_the_tables_is_one_that_a_correction_has_changed():
    """If this fails, move those runs to `superseded/`."""
    for record in read_records(PUBLISHED / "runs"):
        spec = run_class(record["run"]["spec"]).model_validate(record["run"]["spec"])
        made_by = revisions.unchecked(record["run"].get("revisions", {}))
        assert made_by == revisions.unchecked(revisions.of(spec)), record["label"]


def test_a_stated_comparison_replaces_only_its_own_models_question():
    claims = [row["claim"] for row in rows(PUBLISHED / "verdicts.csv") if row["experiment"] == "parity"]
    assert "EOS costs nothing on parity" in claims
    assert [claim.split()[-1] for claim in claims if "beats +EOS" in claim] == ["unsigned_rnn"]


def test_a_metric_that_only_some_runs_have_is_credited_to_those_seeds():
    key = Key("scan", "lstm", "22", "eos", "oracle", "ood", "exact_match_move_on")
    assert cells.seeds([Cell(key, {6: 0.0, 7: 0.0}, 0.0, expected=7, finished=7)]) == "2 seeds"


def test_cells_with_unlike_seeds_at_every_setting_give_a_range():
    key = Key("scan", "lstm", "22", "eos", "oracle", "ood", "exact_match")
    unlike = [Cell(key, dict.fromkeys(range(n), 0.0), 0.0, expected=n, finished=n) for n in (1, 3)]
    assert cells.seeds(unlike) == "1 to 3 seeds"


def test_a_second_dyck_model_stays_out_of_the_papers_figures():
    own = [r for r in read_records(PUBLISHED / "runs") if r["label"]["experiment"] == "dyck"]
    other = [record | {"label": record["label"] | {"model": "other"}} for record in own]
    alone, beside = ([(one.name, one.rows) for one in dyck_states(shown)] for shown in (own, own + other))
    assert [name for name, _ in alone] == ["figure1", "figure3", "figure5"]
    assert beside == alone


def test_the_docs_figures_are_the_records():
    """If this fails, run `make docs`."""
    script = runpy.run_path(str(ROOT / "docs/from_record"))
    texts = [page.read_text("utf-8") for page in script["PAGES"]]
    assert {found[2] for text in texts for found in script["BLOCK"].finditer(text)} == set(script["BLOCKS"])
    assert list(map(script["filled"], texts)) == texts


def test_table_4_has_the_papers_layout():
    header, _, *body = (
        line for line in (PUBLISHED / "tables/table4.md").read_text().splitlines() if "|" in line
    )
    assert re.findall(r"\d+", header) == ["22", "24", "25", "26", "27", "28", "30", "32", "33", "36", "40"]
    assert 6 <= len(body) <= 20


def test_an_effect_near_its_margin_is_not_promised_a_verdict_for_one_more_seed():
    (row,) = (one for one in rows(PUBLISHED / "verdicts.csv") if "decoder_relative over" in one["claim"])
    assert 0 < float(row["low"]) < 0.1 < float(row["high"])
    assert not row["seeds_needed"]
    assert "includes the margin, 0.1" in row["note"]
