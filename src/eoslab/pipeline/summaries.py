"""The lists from which a study's tables, and the published record's, are made."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eoslab import fingerprint, registry
from eoslab.aggregate.contents import Contents, Listed
from eoslab.aggregate.published import FOLDER
from eoslab.files import sha256
from eoslab.job import JOBS
from eoslab.pipeline.study import Study
from eoslab.specs import digest


@dataclass(frozen=True)
class Summary:
    """Its contents go in a file that is named by their hash, so that no change to them can be missed."""

    study: Study
    name: str  # the study's scale, or "published"

    @property
    def folder(self) -> str:
        return f"results/{self.name}"

    @cached_property
    def contents(self) -> Contents:
        if self.name == "published":
            return Contents(records={str(path): sha256(path) for path in sorted(FOLDER.glob("*.json"))})
        partial = self.study.config.partial
        runs = [
            Listed(
                label=run.run.label(),
                parts={part: path for part, path in run.parts.items() if not partial or Path(path).exists()},
            )
            for run in self.study.runs
        ]
        return Contents(runs=runs, config=_shown(self.study), titles=_titles())

    @cached_property
    def text(self) -> str:
        return json.dumps(self.contents.model_dump(mode="json"), sort_keys=True)

    @property
    def contents_file(self) -> str:
        return f"{self.folder}/.contents/{'partial-' * self.study.config.partial}{digest(self.text)}.json"

    @property
    def superseded(self) -> str:
        """A glob of the lists that this one replaces. A partial one spares that of the running study."""
        return "partial-*.json" if self.study.config.partial else "*.json"

    @property
    def sources(self) -> list[str]:
        parts = {path for run in self.contents.runs for path in run.parts.values()}
        return sorted({*parts, *self.contents.records})

    def targets(self, *names: str) -> list[str]:
        """With the notes on decoding, so that `eoslab translate` follows whatever was summed up last."""
        runs = [] if self.name == "published" or self.study.config.partial else self.study.runs
        notes = [f"{folder.path}/decoding.json" for folder in runs if folder.run.evaluation]
        return [self.contents_file, *(f"{self.folder}/{name}" for name in names), *notes]


def ending(folder: Path, shown: str, since: float = 0) -> str:
    """The file `shown` of the tables, and where the results are, if they are newer than `since`."""
    tables, report = folder / "tables" / shown, folder / "report.html"
    fresh = [path.exists() and path.stat().st_mtime >= since for path in (tables, report)]
    if not any(fresh) or not tables.exists():
        return f"Report with figures: {report}" * fresh[1]
    places = f"Tables (Markdown, CSV, LaTeX): {tables.parent}/\nEvery number: {folder}/metrics.csv"
    return f"{tables.read_text('utf-8')}\n{places}" + f"\nReport with figures: {report}" * fresh[1]


def code(rule: str) -> str:
    return digest([fingerprint.of_modules(JOBS[rule].partition(":")[0]), _titles(own=True)])


def _titles(own: bool = False) -> list[str]:
    parts = (part for kind in registry.KINDS.values() for part in kind.parts.values())
    return [part.title for part in parts if own == (part.origin is None)]


def _shown(study: Study) -> dict[str, object]:
    """The settings of the experiments that ran. A report may be shared, so it names no path."""
    config, ran = study.config, {folder.run.experiment for folder in study.runs}
    every = {"dyck": config.dyck, "scan": config.scan, "translation": config.translation} | config.datasets
    hidden = {"corpus", "path", "valid", "test"}
    return {"scale": config.scale, "seeds": config.seeds} | {
        name: settings.model_dump(mode="json", exclude=hidden, exclude_none=True)
        for name, settings in every.items()
        if name in ran
    }
