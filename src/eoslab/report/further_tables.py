"""The comparison with the paper, and the tables that go beyond it."""

from collections.abc import Iterator, Sequence
from itertools import product

from eoslab.aggregate import agreement
from eoslab.aggregate.positions import crosses
from eoslab.aggregate.records import Record
from eoslab.aggregate.results import Cell, Key, Results
from eoslab.report import cells, names
from eoslab.report.position_table import position_table
from eoslab.report.table import Table
from eoslab.score.errors import KINDS
from eoslab.score.scan import AT_THE_TURN

_LABELS = ["Experiment", "Model", "Setting", "System"]
_MECHANISMS = {
    "Position R²": ("", "id", "position_r2"),
    "Shuffled R²": ("", "id", "position_r2_shuffled"),
    "Attractor motion": ("oracle", "ood", "attractor_motion"),
    "Exit rate": ("oracle", "ood", "attractor_exit_rate"),
    "Variance in 2 PCs": ("", "id", "pca_variance"),
}
LOOPING = (
    "A long clause is one with more actions than the cutoff. In some commands, repeating it until the oracle "
    "cuts the output gives the right answer. In the others different actions follow it, so the model must "
    "count it out and move on. A last clause is late if it starts after the cutoff."
)


def _labels(key: Key) -> list[str]:
    return [
        names.experiment(key.experiment),
        names.model(key.model),
        key.setting,
        names.system(key.condition, key.stop),
    ]


def comparison(results: Results) -> Table:
    columns = [*_LABELS, "Measure", "eoslab", "Paper", "In our seeds' range"]
    table = Table("comparison", "Our numbers beside the paper's, on long sequences", columns, 5)
    for cell in agreement.compared(results):
        inside = "–" if len(cell.values) < 2 else "yes" if agreement.in_range(cell) else "no"
        table.rows.append(
            [*_labels(cell.key), names.metric(cell.key.metric), cell, cells.number(cell.paper or 0), inside]
        )
    if (found := agreement.agreement(results)).cells:
        table.notes.append(
            f"Of the {found.cells} cells at the paper's recipe, {found.within_tenth} are within 0.1 of the "
            f"paper's figure and {found.within_twentieth} within 0.05, or 10% and 5% for perplexity and "
            f"BLEU. The figure lies in our seeds' range in {found.in_range} of the {found.several_seeds} "
            "that have several seeds."
        )
    table.notes.append("The figures are those of Newman et al. (2020).")
    if any(cell.key.experiment == "translation" for cell in table.cells):
        table.notes.append(
            "The paper's +EOS row for the translation LSTM at 15 is from a second, 1000-wide model."
        )
    return table


def _beyond(results: Results) -> Iterator[Table]:
    runs = [
        (experiment, model, setting, condition)
        for experiment in results.experiments()
        for model in results.models(experiment)
        for setting, condition in product(results.settings(experiment, model), results.conditions(experiment))
    ]

    def table(name: str, title: str, columns: list[str], rows: list[list[Key]], *notes: str) -> Table:
        """Of the rows that have a number."""
        filled = [keys for keys in rows if any(key in results.values for key in keys)]
        body: list[Sequence[Cell | str]] = [[*_labels(keys[0]), *map(results.cell, keys)] for keys in filled]
        return Table(name, title, [*_LABELS, *columns], len(_LABELS), body, list(notes))

    def by_system(stops: list[str], *metrics: str) -> list[list[Key]]:
        return [
            [Key(*run, stop, "ood", name or results.metrics(run[0])[0]) for name in metrics]
            for run, stop in product(runs, stops)
        ]

    def titled(kinds: tuple[str, ...]) -> list[str]:
        return [kind.replace("_", " ").capitalize() for kind in kinds]

    groups = by_system(
        ["oracle"], *(f"exact_match_{g}" for g in ("short_clauses", "loopable", "move_on", "late_clause"))
    )
    yield table(
        "scan-looping",
        "Counting or looping: exact match on long commands of SCAN's grammar",
        ["No long clause", "Looping is enough", "Must move on", "Late last clause"],
        [keys for keys in groups if any(key in results.values for key in keys[1:])],
        LOOPING,
    )
    yield table(
        "scan-turns",
        "What outputs do where they should move on, as shares of those commands",
        titled(AT_THE_TURN),
        by_system(["oracle"], *(f"turn_{kind}" for kind in AT_THE_TURN)),
        "The turn is the first action at which the answer departs from a loop of the long clause.",
    )
    yield table(
        "without-oracle",
        "Without an oracle: long examples under every stop rule",
        ["Main metric", "Exact length", "Cut at the limit"],
        by_system(names.greedy_stops({key.stop for key in results.values}), "", "exact_length", "hit_limit"),
        "Only the Oracle rows see the reference. The BLEU oracle may prefer another length.",
    )
    yield table(
        "mechanisms",
        "Mechanisms: length manifolds and length attractors",
        list(_MECHANISMS),
        [[Key(*run, *key) for key in _MECHANISMS.values()] for run in runs],
        "Position R² is how well a linear map reads position from the state, given the stack or next token.",
        "Motion is the state's step after +EOS first prefers EOS, over its step before. The exit rate is how "
        "often it later prefers another token.",
    )
    yield table(
        "error-kinds",
        "Kinds of error, as shares of the long examples",
        titled(KINDS),
        by_system(["eos", "oracle"], *(f"error_{kind}" for kind in KINDS)),
        "An error is named for its first wrong token. An unrelated token is nowhere in the reference.",
    )
    yield table(
        "scan-template",
        "SCAN: exact match with and without the 24-action template",
        ["With", "Without"],
        by_system(
            ["eos", "oracle", "fertility"], "exact_match_with_template", "exact_match_without_template"
        ),
        "The template is 'walk/run/jump/look around left/right thrice'. Cutoffs below 24 hide it.",
    )


def further_tables(results: Results, records: list[Record]) -> list[Table]:
    crossed = (position_table(cross, results) for cross in crosses(records))
    return [table for table in (comparison(results), *crossed, *_beyond(results)) if table.rows]
