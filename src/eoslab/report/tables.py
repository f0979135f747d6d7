"""A study's main tables. Each is a view of `metrics.csv`."""

from collections.abc import Iterator

from eoslab.compare.results import Results
from eoslab.core import papers
from eoslab.core.slugs import slug
from eoslab.report.score_tables import ScoreTables
from eoslab.report.table import Table


def _dataset_tables(results: Results, experiment: str) -> Iterator[Table]:
    for metric in results.metrics(experiment):
        scores = ScoreTables(results, experiment, metric, f"dataset-{slug(experiment)}", experiment)
        if len(results.settings(experiment)) == 1 or scores.official:
            yield scores.by_model(results.models(experiment))
        else:
            yield from scores.in_layout(ScoreTables.by_cutoff)


def main_tables(results: Results) -> list[Table]:
    """A paper lays out its own experiments."""
    layouts = {name: layout for paper in papers.modules("tables") for name, layout in paper.LAYOUTS.items()}
    tables: list[Table] = []
    for experiment in results.experiments():
        tables += (
            layouts[experiment](results) if experiment in layouts else _dataset_tables(results, experiment)
        )
    return tables
