"""Which tables there are. Each is a view of `metrics.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from eoslab.aggregate.results import Cell, Key, Results
from eoslab.report import names
from eoslab.report.names import DOMAINS, PAPER_SYSTEMS, system
from eoslab.slugs import slug

LEGEND = (
    "Cells give the median over n seeds, the range in brackets, and the figure of Newman et al. (2020). "
    "n=3/5 means that two runs are missing."
)


@dataclass
class Table:
    name: str
    title: str
    labels: list[str]  # headings of the columns that name a row
    columns: list[str]
    rows: list[tuple[list[str], list[Cell]]]
    notes: list[str] = field(default_factory=list)


def _dyck(results: Results) -> Iterator[Table]:
    def table(name: str, title: str, measures: dict[str, str], conditions: list[str]) -> Table:
        rows = [
            (
                [depth, DOMAINS[domain], *[measure] * (len(measures) > 1)],
                [
                    results.cell(Key("dyck", model, depth, condition, "", domain, metric))
                    for condition in conditions
                ],
            )
            for (model, depth), domain in product(results.settings("dyck"), DOMAINS)
            for metric, measure in measures.items()
        ]
        labels = ["m", "Strings", *["Measure"] * (len(measures) > 1)]
        return Table(name, title, labels, [names.condition(condition) for condition in conditions], rows)

    both, closing = ["eos", "no_eos"], {"closing_accuracy": ""}
    probe = {
        "probe_accuracy": "accuracy",
        "probe_balanced_accuracy": "balanced",
        "probe_baseline": "always no",
    }
    yield table("table2", "Table 2. Dyck: closing accuracy", closing, both)
    yield table("table3", "Table 3. Dyck: a probe for whether the string can end", probe, both)
    yield table("table7", "Table 7. Dyck: perplexity", {"perplexity": ""}, both)
    yield table(
        "table8", "Table 8. Dyck: closing accuracy in every condition", closing, results.conditions("dyck")
    )


def _task(results: Results, experiment: str, metric: str) -> Table:
    others = [(name, "oracle") for name in results.conditions(experiment) if name not in ("eos", "no_eos")]
    shown = [*PAPER_SYSTEMS, *others]
    systems = [system(*pair) for pair in shown]
    name, title = {
        "scan": ("table4", "Table 4. SCAN"),
        "translation": ("table6", "Table 6. German to English"),
    }.get(experiment, (f"dataset-{slug(experiment)}", experiment))
    name += f"-{metric}" * (metric != results.metrics(experiment)[0])
    table = Table(name, f"{title}: {names.metric(metric)}", ["Model", "Cutoff", "Examples"], systems, [])
    for model, cutoff in results.settings(experiment):
        cells = {
            domain: [results.cell(Key(experiment, model, cutoff, *pair, domain, metric)) for pair in shown]
            for domain in DOMAINS
        }
        if metric == "bleu":
            by_system = zip(*([*row, row[2].minus(row[1])] for row in cells.values()), strict=True)
            table.rows += [
                ([model, cutoff, s], list(row)) for s, row in zip([*systems, "Δ"], by_system, strict=True)
            ]
        else:
            table.rows += [([model, cutoff, DOMAINS[domain]], row) for domain, row in cells.items()]
    if metric == "bleu":
        table.labels[-1], table.columns = "System", [name.capitalize() for name in DOMAINS.values()]
        table.notes.append("Δ is -EOS+Oracle less +EOS+Oracle.")
    if experiment == "translation":
        table.notes += [
            "The paper's figures are for 500,000 pairs of Europarl: other corpora cannot be "
            "compared with them.",
            "The paper's Δ is computed from its cells. Three that it prints for the Transformer (0.51, 1.32, "
            "0.16) disagree with those cells (0.48, 1.28, -0.16).",
            "The paper's +EOS row for the LSTM at cutoff 15 comes from a second, 1000-wide model. "
            "Here one model gives all of a cutoff's +EOS rows.",
        ]
    return table


def _view(results: Results, rows: list[tuple[list[str], list[Key]]]) -> list[tuple[list[str], list[Cell]]]:
    """The rows that have a number."""
    filled = [(labels, keys) for labels, keys in rows if any(key in results.values for key in keys)]
    return [(labels, [results.cell(key) for key in keys]) for labels, keys in filled]


def _beyond(results: Results) -> Iterator[Table]:
    runs = [
        (experiment, model, setting, condition)
        for experiment in results.experiments()
        for (model, setting), condition in product(
            results.settings(experiment), results.conditions(experiment)
        )
    ]
    metrics = {experiment: results.metrics(experiment)[0] for experiment in results.experiments()}

    def by_system(stops: list[str], columns: list[str]) -> list[tuple[list[str], list[Cell]]]:
        rows = [
            (
                [*run[:3], system(run[3], stop)],
                [Key(*run, stop, "ood", name or metrics[run[0]]) for name in columns],
            )
            for run, stop in product(runs, stops)
        ]
        return _view(results, rows)

    labels = ["Experiment", "Model", "Cutoff", "System"]
    yield Table(
        "without-oracle",
        "Without an oracle: long examples under every stop rule",
        labels,
        ["Main metric", "Exact length"],
        by_system(names.greedy_stops({key.stop for key in results.values}), ["", "exact_length"]),
        [
            "Only the Oracle rows see the reference. The BLEU oracle may prefer a length "
            "other than the gold one."
        ],
    )
    measures = {
        "Position R²": ("", "id", "position_r2"),
        "Shuffled R²": ("", "id", "position_r2_shuffled"),
        "Attractor motion": ("oracle", "ood", "attractor_motion"),
        "Exit rate": ("oracle", "ood", "attractor_exit_rate"),
        "Variance in 2 PCs": ("", "id", "pca_variance"),
    }
    yield Table(
        "mechanisms",
        "Mechanisms: length manifolds and length attractors",
        ["Experiment", "Model", "Setting", "Condition"],
        list(measures),
        _view(
            results,
            [([*r[:3], names.condition(r[3])], [Key(*r, *key) for key in measures.values()]) for r in runs],
        ),
        [
            "Position R² is how well a linear map reads position from the state, given the "
            "stack or next token.",
            "Motion is the state's step after +EOS first prefers EOS, over its step before. The exit rate is "
            "how often it later prefers another token.",
            "In the paper two components explain 0.68 (+EOS) and 0.62 (-EOS) of the variance on Dyck, 0.30 "
            "and 0.28 for the SCAN LSTM, and 0.03 in translation.",
        ],
    )
    kinds = ["stopped_early", "ran_on", "repeated", "unrelated", "misplaced"]
    yield Table(
        "error-kinds",
        "Kinds of error, as shares of the long examples",
        labels,
        [kind.replace("_", " ").capitalize() for kind in kinds],
        by_system(["eos", "oracle"], [f"error_{kind}" for kind in kinds]),
        ["An error is named for its first wrong token. An unrelated token is nowhere in the reference."],
    )
    yield Table(
        "scan-template",
        "SCAN: exact match with and without the 24-action template",
        labels,
        ["With", "Without"],
        by_system(
            ["eos", "oracle", "fertility"], ["exact_match_with_template", "exact_match_without_template"]
        ),
        [
            "The template is 'walk/run/jump/look around left/right thrice'. Training lacks "
            "it at cutoffs below 24."
        ],
    )


def main_tables(results: Results) -> list[Table]:
    """The paper's tables, and one for each of the user's data sets."""
    ran = results.experiments()
    return [
        *(_dyck(results) if "dyck" in ran else ()),
        *(_task(results, name, metric) for name in ran if name != "dyck" for metric in results.metrics(name)),
    ]


def further_tables(results: Results) -> list[Table]:
    return [table for table in _beyond(results) if table.rows]
