"""Tables, figures and the report, from the smoke study's records and from altered copies of them."""

import copy
import json
import shutil
from collections import defaultdict
from statistics import median

import pytest
from playwright.sync_api import sync_playwright
from support import require, rows

from eoslab.aggregate.collect import collect
from eoslab.aggregate.contents import Contents
from eoslab.aggregate.records import read_records
from eoslab.aggregate.results import Key
from eoslab.files import write_json
from eoslab.report.figures.build import draw_all
from eoslab.report.figures.canvas import basis
from eoslab.report.figures.curves import against_beam
from eoslab.report.page import write_report
from eoslab.report.table_files import write_tables

NASTY = r"=1+1<script>alert(1)</script>$\bad{$|_%&"


@pytest.fixture
def page():
    require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(offline=True), []
        page.on(
            "request", lambda request: request.url.endswith("report.html") or problems.append(request.url)
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: problems.append(happening))
        yield page
        browser.close()
    assert not problems


def build(folder, records):
    for number, record in enumerate(records):
        write_json(folder / f"runs/{number}.json", record)
    summarise(folder, Contents(records={str(path): "" for path in folder.glob("runs/*")}))


def summarise(folder, contents):
    metrics, records = folder / "metrics.csv", folder / "records.jsonl"
    collect(metrics, contents)
    write_tables(folder / "tables", metrics)
    draw_all(folder / "figures", records)
    write_report(folder / "report.html", metrics, records, contents)


def records_of(smoke, experiment, model="lstm"):
    records = read_records(smoke / "results/smoke/records.jsonl")
    return [r for r in records if (r["label"]["experiment"], r["label"]["model"]) == (experiment, model)]


def assert_numbers_equal_metrics(page, folder):
    values = defaultdict(list)
    for row in rows(folder / "metrics.csv"):
        values[tuple(row[column] for column in Key._fields)].append(float(row["value"]))
    page.goto((folder / "report.html").as_uri())
    shown = page.eval_on_selector_all("[data-key]", "cells => cells.map(c => [c.dataset.key, c.textContent])")
    assert len(shown) > 20
    for key, text in shown:
        key = Key(*json.loads(key))
        if key.condition == "delta":
            expected = median(values[key._replace(condition="no_eos")]) - median(
                values[key._replace(condition="eos")]
            )
        else:
            expected = median(values[key])
        assert float(text) == pytest.approx(expected, abs=0.00501), key


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_loads_offline_fits_the_screen_and_equals_metrics_csv(smoke, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert_numbers_equal_metrics(page, smoke / "results/smoke")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length > 20 && [...document.images].every(i => i.naturalWidth)")
    assert set(page.locator(".verdict").all_text_contents()) <= {"inconclusive", "not run"}  # one seed


def test_seeds_become_medians_ranges_and_verdicts(smoke, tmp_path, page):
    planted = {"eos": [0.5, 0.4, 0.55], "no_eos": [0.9, 0.85, 0.99], "random_cutoff": [0.1, 0.1, 0.2]}
    records = []
    for original in records_of(smoke, "dyck"):
        for seed, value in enumerate(planted[original["label"]["condition"]], 1):
            records.append(record := copy.deepcopy(original))
            record["label"]["seed"] = seed
            next(r for r in record["metrics"] if (r["domain"], r["metric"]) == ("ood", "closing_accuracy"))[
                "value"
            ] = value
    for original in records_of(smoke, "dyck"):  # one seed at another depth must not decide anything
        records.append(original | {"label": original["label"] | {"setting": 8}})
    build(tmp_path, records)
    assert "0.50 [0.40, 0.55] n=3; paper 0.60" in (tmp_path / "tables/table2.md").read_text()
    assert_numbers_equal_metrics(page, tmp_path)
    verdicts = page.locator(".verdict").all_text_contents()
    assert [verdicts[index] for index in (0, 3, 5)] == ["reproduced", "not reproduced", "not run"]
    assert "Judged only at 4:" in page.locator(".claim").first.text_content()
    assert "Not run: scan, translation" in page.locator("#missing").text_content()


def test_the_papers_delta_comes_from_its_cells(smoke):
    deltas = [row for row in rows(smoke / "results/smoke/tables/table6.csv") if row["condition"] == "delta"]
    assert [float(row["paper"]) for row in deltas] == [0.17, 0.5, 0.58, -0.22]


def test_a_study_with_no_finished_run_still_renders(smoke, tmp_path):
    summarise(
        tmp_path, Contents(runs=[{"label": r["label"], "parts": {}} for r in records_of(smoke, "scan")])
    )
    assert "missing; paper 0.61" in (tmp_path / "tables/table4.md").read_text()
    assert "Runs that have not finished: 2" in (tmp_path / "report.html").read_text()


def test_markup_and_formulas_stay_text(smoke, tmp_path, page):
    records = records_of(smoke, "scan")
    for record in records:
        record["label"] |= {"experiment": NASTY, "model": NASTY, "data": NASTY}
        for example in record["details"].get("examples", []):
            example["source"] = example["gold"][0] = example["eos"][0] = NASTY
    build(tmp_path, records)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("script").count() == 0
    assert f"{NASTY}: exact match" in page.locator("h3").all_text_contents()
    for path in tmp_path.rglob("*.csv"):
        assert not any(cell.startswith("=") for row in rows(path) for cell in row.values()), path
    (latex,), (markdown,) = (tmp_path.glob(f"tables/dataset-*.{kind}") for kind in ("tex", "md"))
    assert r"\$\textbackslash{}bad\{\$\textbar{}\_\%\&" in latex.read_text()
    assert r"=1+1\<script\>alert(1)\</script\>\$\\bad{\$\|\_%\&" in markdown.read_text()


def test_the_beam_figure_plots_score_and_length_against_width(smoke, tmp_path):
    records = records_of(smoke, "scan")
    for record in records:
        wide = [
            row | {"stop": f"{row['stop']}_beam4", "value": 0.25} for row in record["metrics"] if row["stop"]
        ]
        record["metrics"] += wide
    (canvas,) = against_beam(records)
    points = {(row["panel"].split(": ")[1], row["series"], row["y"]) for row in canvas.rows if row["x"] == 4}
    assert {
        (panel, name, 0.25) for panel in ("exact match", "output length") for name in ("+EOS", "-EOS+Oracle")
    } <= points


def test_a_figure_says_which_model_is_reduced_and_that_seeds_are_uneven():
    def run(model, recipe, seed):
        label = {"experiment": "scan", "data": "scan", "setting": 22, "condition": "eos"}
        return {"label": label | {"model": model, "recipe": recipe, "seed": seed}}

    runs = [run("lstm", "paper", 1), run("lstm", "paper", 2), run("transformer", "reduced", 1)]
    assert basis(runs[:1]) == "paper recipe, seed 1"
    assert basis(runs[:2]) == "paper recipe, 2 seeds"
    assert basis(runs) == "paper recipe for lstm, reduced recipe for transformer, 1 to 2 seeds"
