"""The paper's tables, and their like for a user's data. Each is a view of `metrics.csv`."""

from collections.abc import Iterator
from itertools import product

from eoslab.aggregate.results import Cell, Key, Results
from eoslab.report import names
from eoslab.report.names import DOMAINS, PAPER_SYSTEMS, system
from eoslab.report.table import Table
from eoslab.slugs import slug

_MOST_ROWS = 20
_PAPERS = {"scan": ("table4", "Table 4. SCAN"), "translation": ("table6", "Table 6. German to English")}
_PROBE = {"probe_accuracy": "accuracy", "probe_balanced_accuracy": "balanced", "probe_baseline": "always no"}


def _dyck(results: Results, name: str, title: str, measures: dict[str, str], conditions: list[str]) -> Table:
    models, places = results.models("dyck"), list(product(results.settings("dyck"), DOMAINS))
    shown = [len(models) > 1, len(measures) > 1, True]
    labels = [label for label, used in zip(["Model", "Measure", "Condition"], shown, strict=True) if used]
    table = Table(name, title, [*labels, *(f"m={m} {DOMAINS[domain]}" for m, domain in places)], len(labels))
    for model, metric in product(models, measures):
        block = [
            [results.cell(Key("dyck", model, m, condition, "", domain, metric)) for m, domain in places]
            for condition in conditions
        ]
        for condition, row in zip(conditions, block, strict=True):
            words = names.model(model), measures[metric], names.condition(condition)
            table.rows.append([*(word for word, used in zip(words, shown, strict=True) if used), *row])
        for column in zip(*block, strict=True) if metric != "probe_baseline" else ():
            table.compare(column)
    return table


def _dyck_tables(results: Results) -> Iterator[Table]:
    both, every, closing = ["eos", "no_eos"], results.conditions("dyck"), {"closing_accuracy": ""}
    yield _dyck(results, "table2", "Table 2. Dyck: closing accuracy", closing, both)
    yield _dyck(results, "table3", "Table 3. Dyck: a probe for whether the string can end", _PROBE, both)
    yield _dyck(results, "table7", "Table 7. Dyck: perplexity", {"perplexity": ""}, both)
    yield _dyck(results, "table8", "Table 8. Dyck: closing accuracy in every condition", closing, every)


class _Scores:
    """One metric of one sequence-to-sequence experiment."""

    def __init__(self, results: Results, experiment: str, metric: str) -> None:
        self.results, self.experiment, self.metric = results, experiment, metric
        others = [
            (name, "oracle") for name in results.conditions(experiment) if name not in ("eos", "no_eos")
        ]
        ran = {(key.condition, key.stop) for key in results.values if key.experiment == experiment}
        self.systems = [
            pair for pair in (*PAPER_SYSTEMS, *others) if pair in ran or not ran or results.is_record
        ]
        self.systems = self.systems or sorted(pair for pair in ran if pair[1])
        self.official = any(key.domain == "test" for key in results.values if key.experiment == experiment)
        name, title = _PAPERS.get(experiment, (f"dataset-{slug(experiment)}", experiment))
        self.name = name + f"-{metric}" * (metric != results.metrics(experiment)[0])
        self.title = f"{title}: {names.metric(metric)}"

    def cells(self, model: str, cutoff: str, domain: str) -> list[Cell]:
        return [
            self.results.cell(Key(self.experiment, model, cutoff, *pair, domain, self.metric))
            for pair in self.systems
        ]

    def by_cutoff(self, models: list[str]) -> Table:
        """The layout of the paper's Table 4."""
        cutoffs = self.results.settings(self.experiment, *models)
        table = Table(
            self.name, f"{self.title} on long examples, by cutoff", ["Model", "System", *cutoffs], 2
        )
        for model in models:
            long, short = (
                [self.cells(model, cutoff, domain) for cutoff in cutoffs] for domain in ("ood", "id")
            )
            for pair, row in zip(self.systems, zip(*long, strict=True), strict=True):
                table.rows.append([names.model(model), system(*pair), *row])
            table.rows.append(
                [names.model(model), f"{system(*self.systems[0])}, short", *(own[0] for own in short)]
            )
            table.unshown += [cell for own in short for cell in own[1:]]
            for column in long:
                table.compare(column)
        return table

    def by_domain(self, models: list[str]) -> Table:
        """The layout of the paper's Table 6."""
        places = list(product(self.results.settings(self.experiment), DOMAINS))
        columns = ["Model", "System", *(f"{cutoff} {DOMAINS[domain]}" for cutoff, domain in places)]
        table = Table(self.name, f"{self.title}, by cutoff", columns, 2)
        for model in models:
            block = [self.cells(model, *place) for place in places]
            for pair, row in zip(self.systems, zip(*block, strict=True), strict=True):
                table.rows.append([names.model(model), system(*pair), *row])
            if tuple(self.systems[:3]) == PAPER_SYSTEMS:
                table.rows.append([names.model(model), "Δ", *(own[2].minus(own[1]) for own in block)])
                table.notes = ["Δ is -EOS+Oracle less +EOS+Oracle."]
            for column in block:
                table.compare(column)
        return table

    def by_model(self, models: list[str], suffix: str = "") -> Table:
        """A row for each model, which suits variants and sweeps."""
        columns = ["Model", "Cutoff", "Examples", *(system(*pair) for pair in self.systems)]
        table = Table(self.name + suffix, self.title + ", with further models" * bool(suffix), columns, 3)
        domains = DOMAINS | ({"test": "whole test file"} if self.official else {})
        for model in models:
            for cutoff, domain in product(self.results.settings(self.experiment, model), domains):
                row = self.cells(model, cutoff, domain)
                if any(cell.values or cell.finished < cell.expected for cell in row):
                    table.rows.append([names.model(model), cutoff, domains[domain], *row])
                    table.compare(row)
        return table

    def tables(self) -> Iterator[Table]:
        models, cutoffs = self.results.models(self.experiment), self.results.settings(self.experiment)
        if self.experiment not in _PAPERS and (len(cutoffs) == 1 or self.official):
            yield self.by_model(models)
            return
        layout = self.by_domain if self.experiment == "translation" else self.by_cutoff
        if len(models) * (len(self.systems) + 1) <= _MOST_ROWS:
            yield layout(models)
            return
        first = [model for model in models if model in ("lstm", "transformer")] or models[:1]
        yield layout(first)
        yield self.by_model([model for model in models if model not in first], "-models")


def main_tables(results: Results) -> list[Table]:
    tables: list[Table] = []
    for experiment in results.experiments():
        if experiment == "dyck":
            tables += _dyck_tables(results)
        else:
            for metric in results.metrics(experiment):
                tables += _Scores(results, experiment, metric).tables()
    return tables
