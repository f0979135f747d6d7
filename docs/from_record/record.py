"""The published record, and the ways in which the docs show its numbers."""

from collections.abc import Callable
from pathlib import Path

from tabulate import tabulate

from eoslab.analysis.caveats import caveats, in_words
from eoslab.analysis.records import read_records
from eoslab.analysis.results import Key, Results
from eoslab.analysis.verdicts import Finding, findings
from eoslab.report import cells
from eoslab.suites.definition import Suite

ROOT = Path(__file__).resolve().parents[2]

RESULTS = Results(ROOT / "results/published")

RECORDS = read_records(ROOT / "results/published/runs")

SUITES = Suite("core"), Suite("chomsky")

FINDINGS = findings(RESULTS, RECORDS)


def table(header: list[str], rows: list[list[object]]) -> str:
    return tabulate(rows, header, "github", disable_numparse=True)


def shown(*key: str) -> str:
    cell = RESULTS.cell(Key(*key))
    return cells.headline(cell) + cells.marks(cell)


def effect(finding: Finding) -> str:
    return in_words(finding.estimate) if finding.estimate else ""


def rests_on(finding: Finding) -> str:
    return " ".join([cells.basis(finding.cells), *caveats(finding, with_seeds=False)])


def verdicts(chosen: Callable[[Finding], bool]) -> str:
    rows = [[one.claim.text, one.verdict, effect(one), rests_on(one)] for one in filter(chosen, FINDINGS)]
    return table(["Claim", "Verdict", "Effect (95% interval)", "Rests on"], rows)
