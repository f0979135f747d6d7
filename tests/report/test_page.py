"""What a reader does with the record's page, in a browser."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from support import ROOT, rows

RECORD = ROOT / "results/published"
ADDRESS = (RECORD / "report.html").as_uri()


def test_it_opens_on_the_main_experiment_with_the_papers_tables_first(page):
    page.goto(ADDRESS)
    assert page.locator(".answer").first.text_content().startswith("Yes: on long examples (SCAN")
    assert page.locator("figure").first.get_attribute("id") == "scan-overview"
    assert page.locator("select[name=experiment]").input_value() == "SCAN"
    titles = page.locator("nav ul a").all_text_contents()
    numbered = [title.split(".")[0] for title in titles if title.startswith("Table ")]
    assert (
        numbered
        == [title.split(".")[0] for title in titles[:6]]
        == [f"Table {n}" for n in (2, 3, 4, 6, 7, 8)]
    )


def test_every_link_leads_somewhere_and_opens_what_hides_it(page):
    page.goto(ADDRESS)
    ids = page.eval_on_selector_all("[id]", "all => all.map(one => one.id)")
    assert len(ids) == len(set(ids))
    links = page.eval_on_selector_all("a:not([download])", "all => all.map(one => one.href)")
    for link in map(urlparse, links):
        assert link.fragment in ids if link.fragment else Path(unquote(link.path)).exists()
    for name in ("mechanisms", "copy-training"):
        page.goto(f"{ADDRESS}#{name}")
        page.locator(f"#{name} :is(table, img)").wait_for(state="visible", timeout=5000)


def test_a_page_sent_alone_gives_each_tables_files(page, tmp_path):
    page.goto(Path(shutil.copy(RECORD / "report.html", tmp_path)).as_uri())

    def saved(name):
        with page.expect_download() as download:
            page.click(f"a[download='{name}']")
        return download.value.path()

    assert saved("table4.tex").read_text("utf-8") == (RECORD / "tables/table4.tex").read_text("utf-8")
    assert len(rows(saved("table4.csv"))) >= 6


def test_a_chosen_plot_survives_reload_and_back(page):
    page.goto(ADDRESS)
    plots = [page.locator("#plot").text_content()]
    for cutoff in ("26", "33"):
        page.select_option("select[name=cutoff]", cutoff)
        plots.append(page.locator("#plot").text_content())
    assert len(set(plots)) == 3
    page.reload()
    for plot in reversed(plots):
        page.wait_for_function("text => plot.textContent === text", arg=plot, timeout=5000)
        page.go_back()


def test_a_table_pasted_as_text_keeps_its_columns(page):
    page.goto(ADDRESS)
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#table4 + div table'))")
    lines = page.evaluate("getSelection().toString()").strip().splitlines()
    assert len(lines) > 8
    assert {len(line.strip().split("\t")) for line in lines} == {12}


def test_a_flagged_outlier_is_marked_and_does_not_stretch_the_axis(page):
    page.goto(f"{ADDRESS}#explore?experiment=Dyck&cutoff=8&metric=perplexity")
    assert "(flagged)" in page.locator("#plot").text_content()
    assert page.locator(".seed.flagged").count()
    assert float(page.locator(".end").last.text_content()) < 1000


def test_a_phone_shows_the_whole_lead_figure_and_keeps_row_labels_in_view(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(ADDRESS)
    figure = page.locator(".lead img").bounding_box()
    assert figure["x"] + figure["width"] <= 390
    label = page.locator("#table4 + div th[scope=row]").first
    before = label.bounding_box()["x"]
    assert page.locator("#table4 + div").evaluate("box => (box.scrollLeft = 300, box.scrollLeft)") == 300
    assert label.bounding_box()["x"] == pytest.approx(before, abs=1)
