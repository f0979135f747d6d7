"""A config's runs with their folders: what the rules look up by their wildcards."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from eoslab import plugins
from eoslab.aggregate.published import lacks
from eoslab.config.load import load
from eoslab.config.runs import Run, expand
from eoslab.config.schema import Config
from eoslab.errors import EoslabError
from eoslab.pipeline.folders import Folder, Result, RunFolder, Seq2SeqRunFolder, TrainedFolder, place
from eoslab.specs import Spec

SCAN_TASKS = "results/data/scan/tasks.txt"


class Study:
    def __init__(self, config: Config, runs: list[Run]) -> None:
        self.config = config
        self.runs: list[RunFolder] = []
        with_eos: dict[object, RunFolder] = {}
        for run in runs:  # `expand` gives +EOS first
            twins = run.experiment, run.model, run.setting, run.spec.seed
            self.runs.append(folder := place(run, with_eos.get(twins)))
            if run.spec.condition == "eos":
                with_eos[twins] = folder
        self.folders = {folder.path: folder for run in self.runs for folder in needs(run)}
        self._named = {(Path(path).parts[2], Path(path).name): one for path, one in self.folders.items()}

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        config = load(settings)
        return cls(config, expand(config))

    def frozen(self) -> dict[str, Any]:
        """The study as JSON that no later edit to the config or a corpus can change."""
        runs = [folder.run.model_dump(mode="json") for folder in self.runs]
        return {"config": self.config.model_dump(mode="json"), "runs": runs}

    @classmethod
    def thaw(cls, frozen: Mapping[str, Any]) -> Self:
        plugins.load(frozen["config"]["plugins"])
        return cls(Config.model_validate(frozen["config"]), [Run.model_validate(r) for r in frozen["runs"]])

    def folder(self, wildcards: Any) -> Any:
        """The folder that a rule's `experiment` and `folder` name."""
        if found := self._named.get((wildcards.experiment, wildcards.folder)):
            return found
        raise _not_planned(wildcards.folder)

    def result(self, wildcards: Any) -> Result:
        """The file in that folder which the rule's `result` names."""
        for result in self.folder(wildcards).results:
            if result.name == wildcards.result:
                return result
        raise _not_planned(f"{wildcards.folder}/{wildcards.result}")

    def trained(self) -> list[TrainedFolder[Any]]:
        return [folder for folder in self.folders.values() if isinstance(folder, TrainedFolder)]

    def for_cohorts(self) -> list[Seq2SeqRunFolder]:
        """The runs that can train in a cohort, seed by seed, so that whole seeds finish first."""
        runs = {one.path: one for one in self.runs if isinstance(one, Seq2SeqRunFolder)}.values()
        if able := [one for one in runs if one.spec.model.joins_cohorts]:
            return sorted(able, key=lambda one: one.spec.seed)
        raise EoslabError("No model of this study can train in a cohort. docs/cluster.md says which can.")

    def targets(self, experiment: str | None = None) -> list[str]:
        """The results of one experiment, or of all."""
        runs = [folder for folder in self.runs if experiment in (None, folder.run.experiment)]
        if not runs:
            raise EoslabError(
                f"The target {experiment} is not among `experiments`, {self.config.experiments}."
            )
        scan = any(folder.run.experiment == "scan" for folder in runs)
        return [*(path for folder in runs for path in folder.targets), *[SCAN_TASKS] * scan]

    def unpublished(self) -> list[str]:
        return [path for folder in self.runs if lacks(folder.run) for path in folder.targets]


def needs(run: RunFolder) -> Iterator[Folder[Spec]]:
    """A run's folder, after those that it is made from."""
    if isinstance(run, Seq2SeqRunFolder):
        yield from filter(None, (run.data.corpus, run.data, run.length_model))
    else:
        yield run.data
    yield run


def _not_planned(name: str) -> EoslabError:
    return EoslabError(
        f"{name} is not part of the study that the config describes, or code has changed since then."
    )
