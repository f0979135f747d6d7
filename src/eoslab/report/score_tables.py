"""The layouts of one metric of one sequence-to-sequence experiment."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from eoslab.compare.results import Cell, Key, Results
from eoslab.compare.systems import MAIN_SYSTEMS, ORACLE, WITH_EOS, WITHOUT_EOS
from eoslab.report import names
from eoslab.report.names import DOMAINS, system
from eoslab.report.table import Table

_MOST_ROWS = 20


class ScoreTables:
    def __init__(self, results: Results, experiment: str, metric: str, name: str, title: str) -> None:
        self.results = results
        self.experiment = experiment
        self.metric = metric
        others = [
            (one, ORACLE) for one in results.conditions(experiment) if one not in (WITH_EOS, WITHOUT_EOS)
        ]
        ran = {(key.condition, key.stop) for key in results.values if key.experiment == experiment}
        self.systems = [
            pair for pair in (*MAIN_SYSTEMS, *others) if pair in ran or not ran or results.is_record
        ]
        self.systems = self.systems or sorted(pair for pair in ran if pair[1])
        self.official = any(key.domain == "test" for key in results.values if key.experiment == experiment)
        self.name = name if metric == results.metrics(experiment)[0] else f"{name}-{metric}"
        self.title = f"{title}: {names.metric(metric)}"

    def cells(self, model: str, cutoff: str, domain: str) -> list[Cell]:
        return [
            self.results.cell(Key(self.experiment, model, cutoff, *pair, domain, self.metric))
            for pair in self.systems
        ]

    def by_cutoff(self, models: list[str]) -> Table:
        """A column for each cutoff."""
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

    def by_model(self, models: list[str]) -> Table:
        """A row for each model, which suits variants and sweeps."""
        columns = ["Model", "Cutoff", "Examples", *(system(*pair) for pair in self.systems)]
        table = Table(self.name, self.title, columns, 3)
        domains = DOMAINS | ({"test": "whole test file"} if self.official else {})
        for model in models:
            for cutoff, domain in product(self.results.settings(self.experiment, model), domains):
                row = self.cells(model, cutoff, domain)
                if any(cell.values or cell.finished < cell.expected for cell in row):
                    table.rows.append([names.model(model), cutoff, domains[domain], *row])
                    table.compare(row)
        return table

    def in_layout(self, layout: Callable[["ScoreTables", list[str]], Table]) -> Iterator[Table]:
        """Models that do not fit in `layout` go in a second table."""
        models = self.results.models(self.experiment)
        if len(models) * (len(self.systems) + 1) <= _MOST_ROWS:
            yield layout(self, models)
            return
        first = [model for model in models if model in self.results.papers_models] or models[:1]
        yield layout(self, first)
        others = self.by_model([model for model in models if model not in first])
        yield replace(others, name=f"{self.name}-models", title=f"{self.title}, with further models")
