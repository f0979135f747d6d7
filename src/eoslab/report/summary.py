"""What `eoslab run` prints when a study ends: at most 100 columns, and about a screen."""

from collections import Counter
from textwrap import fill

from tabulate import tabulate

from eoslab.compare.claims import higher_is_better
from eoslab.compare.experiments import traits_of
from eoslab.compare.records import Record, warnings_of
from eoslab.compare.results import Cell, Key, Results
from eoslab.compare.systems import MAIN_SYSTEMS, PREDICTED, WITH_EOS, WITHOUT_EOS
from eoslab.compare.verdicts import Finding
from eoslab.report import cells, names

WIDTH = 100
_ROWS = 24
_WARNINGS = 5
_SYSTEMS = (*MAIN_SYSTEMS, (WITHOUT_EOS, PREDICTED))
_UNDECODED = ((WITH_EOS, "–"), (WITH_EOS, ""), (WITHOUT_EOS, ""), (WITHOUT_EOS, "–"))  # in the same columns


def headline_cells(results: Results) -> list[list[Cell]]:
    """The main metric on long examples, or on the whole of an official test file that has none."""
    rows = []
    for experiment in results.experiments():
        systems = _SYSTEMS if traits_of(experiment).decodes else _UNDECODED
        for model in results.models(experiment):
            for setting in results.settings(experiment, model):
                keys = [
                    Key(experiment, model, setting, *pair, "ood", results.metrics(experiment)[0])
                    for pair in systems
                ]
                if not any(key in results.values for key in keys):
                    keys = [key._replace(domain="test") for key in keys]
                if any(key in results.values for key in keys):
                    rows.append([results.cell(key) for key in keys])
    return rows


def meaning(results: Results, findings: list[Finding]) -> str:
    gaps = [
        round(without.median - with_eos.median, 2) * (1 if higher_is_better(without.key.metric) else -1)
        for _, with_eos, without, _ in headline_cells(results)
        if without.median is not None and with_eos.median is not None
    ]
    if not gaps:
        return "No model has finished both with EOS and without, so there is nothing to compare."
    tally = Counter(finding.verdict for finding in findings)
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common())
    return (
        f"Where it does not have to stop by itself, the model trained without EOS does better in "
        f"{sum(gap > 0 for gap in gaps)} of {names.counted(len(gaps), 'comparison')}, and worse in "
        f"{sum(gap < 0 for gap in gaps)}. "
        + (
            f"Verdicts: {verdicts}."
            if any(one.interval for one in findings)
            else "One seed settles nothing: add more."
        )
    )


def summary(results: Results, records: list[Record], findings: list[Finding]) -> str:
    rows = headline_cells(results)
    body = []
    for row in rows[:_ROWS]:
        key = row[0].key
        metric = fill(names.metric(key.metric), 16)
        if key.domain == "test":
            metric += "\n(whole test)"
        scores = [
            cells.headline(cell) + (cells.FLAG if cell.values and cell.flagged else " ") for cell in row
        ]
        body.append([fill(names.run(*key[:3]), 36), metric, *scores])
    header = ["On long examples", "Metric", "+EOS", "+EOS\n+Oracle", "-EOS\n+Oracle", "-EOS\n+Fertility"]
    table = tabulate(
        body, header, disable_numparse=True, colalign=["left", "left", *["right"] * 4] if body else None
    )
    notes = [f"{len(rows) - _ROWS} more rows are in the report."] if len(rows) > _ROWS else []
    notes.append(cells.basis(cell for row in rows[:_ROWS] for cell in row))
    experiments = map(traits_of, dict.fromkeys(row[0].key.experiment for row in rows))
    notes += [f"{one.title} needs no oracle." for one in experiments if not one.decodes]
    paragraphs = [" ".join(notes), meaning(results, findings)]
    flags = Counter(flag for run in results.runs for flag in run["flags"].split())
    if flags:
        counts = ", ".join(f"{count} {flag}" for flag, count in flags.items())
        paragraphs.append(f"{cells.FLAG} Flagged runs: {counts}. They are kept, and runs.csv names them.")
    if missing := sum(run["status"] == "missing" for run in results.runs):
        paragraphs.append(f"Runs that have not finished: {missing}.")
    paragraphs += [f"Warning: {warning}" for warning in warnings_of(records)[:_WARNINGS]]
    return (
        "\n\n".join([table, *(fill(text, WIDTH, break_on_hyphens=False) for text in paragraphs if text)])
        + "\n"
    )
