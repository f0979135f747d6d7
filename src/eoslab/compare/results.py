"""`metrics.csv` as cells: a number's values over seeds, beside the paper's figure for it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple

from eoslab.compare.csv_files import read_csv
from eoslab.core import papers, registry


class Key(NamedTuple):
    experiment: str
    model: str
    setting: str
    condition: str
    stop: str
    domain: str
    metric: str


@dataclass(frozen=True)
class Cell:
    key: Key
    values: dict[int, float] = field(default_factory=dict)  # by seed
    median: float | None = None
    expected: int = 0  # seeds that the study asks for
    finished: int = 0
    flagged: int = 0
    recipe: str = ""
    data: str = ""
    paper: float | None = None

    def minus(self, other: "Cell") -> "Cell":
        """The difference of the two medians, with the differences of the seeds that both have."""
        values = {
            seed: value - other.values[seed] for seed, value in self.values.items() if seed in other.values
        }
        return replace(
            self,
            key=self.key._replace(condition="delta"),
            values=values,
            median=_difference(self.median, other.median) if values else None,
            finished=min(self.finished, other.finished),
            flagged=self.flagged + other.flagged,
            paper=_difference(self.paper, other.paper),
        )


def _difference(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else round(first - second, 12)


def _key(row: dict[str, str]) -> Key:
    return Key(*(row[column] for column in Key._fields))


class Results:
    def __init__(self, folder: Path) -> None:
        self.is_record = folder.name == "published"  # which has a place for each of the paper's cells
        reported = [row for path in papers.files("reported.csv") for row in read_csv(path)]
        self.paper = {_key(row): float(row["value"]) for row in reported}
        self._papers_data = {row["experiment"]: row["data"] for row in reported}
        self.papers_models = {row["model"] for row in reported}
        self.runs = read_csv(folder / "runs.csv")
        self.values: dict[Key, dict[int, float]] = defaultdict(dict)
        for row in read_csv(folder / "metrics.csv"):
            self.values[_key(row)][int(row["seed"])] = float(row["value"])
        self._runs: dict[tuple[str, ...], list[dict[str, str]]] = defaultdict(list)
        for run in self.runs:
            self._runs[run["experiment"], run["model"], run["setting"], run["condition"]].append(run)
        self._planned = [*self._runs, *(key[:4] for key in self.paper if self.is_record)]

    def cell(self, key: Key) -> Cell:
        values = self.values.get(key, {})
        runs = self._runs.get(key[:4], [])
        recipe, data = ("/".join(sorted({run[column] for run in runs})) for column in ("recipe", "data"))
        finished = sum(run["status"] == "finished" for run in runs)
        middle = median(values.values()) if values else None
        # A paper's figure cannot stand beside one for another corpus.
        paper = self.paper.get(key) if data in ("", self._papers_data.get(key.experiment)) else None
        flagged = sum(bool(run["flags"]) for run in runs)
        return Cell(key, values, middle, len(runs), finished, flagged, recipe, data, paper)

    def experiments(self) -> list[str]:
        return list(dict.fromkeys(planned[0] for planned in self._planned))

    def models(self, experiment: str) -> list[str]:
        """The paper's first, and numbers in names in their order."""

        def place(model: str) -> tuple[bool, list[float | str]]:
            parts = re.split(r"(\d+(?:\.\d+)?)", model)
            return model not in self.papers_models, [float(p) if n % 2 else p for n, p in enumerate(parts)]

        return sorted({model for name, model, _, _ in self._planned if name == experiment}, key=place)

    def settings(self, experiment: str, *models: str) -> list[str]:
        """Those of `models`, or else of all."""
        found = {
            at for name, model, at, _ in self._planned if name == experiment and model in (models or [model])
        }
        return sorted(found, key=lambda setting: float(setting or "inf"))

    def conditions(self, experiment: str) -> list[str]:
        found = {condition for name, _, _, condition in self._planned if name == experiment}
        return registry.conditions.ordered(found)

    def metrics(self, experiment: str) -> list[str]:
        """Those that the experiment asked for. The first is its main one."""
        names = (
            name for run in self.runs if run["experiment"] == experiment for name in run["metrics"].split()
        )
        reported = [key.metric for key in self.paper if key.experiment == experiment]
        return list(dict.fromkeys(names)) or reported[:1]
