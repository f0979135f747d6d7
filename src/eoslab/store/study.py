"""A config's runs with their folders."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Self

from eoslab.config.expansion import expand
from eoslab.config.load import load
from eoslab.config.run import Run
from eoslab.config.schema import Config, config_class
from eoslab.config.stated import stated
from eoslab.core import plugins
from eoslab.core.errors import EoslabError
from eoslab.core.specs.base import Spec
from eoslab.engines.choice import engine_for
from eoslab.models.family import Family
from eoslab.store.folders import Folder, RunFolder, Seq2SeqRunFolder, TrainedFolder, folder_of


class Study:
    """The runs that a config asks for, and every folder that they need."""

    def __init__(self, config: Config, runs: list[Run]) -> None:
        self.config = config
        self.comparisons = stated(config, runs)
        self.runs: list[RunFolder] = []
        by_condition: dict[object, dict[str, RunFolder]] = defaultdict(dict)
        for run in runs:
            peers = by_condition[run.experiment, run.model, run.setting, run.spec.seed]
            peers[run.spec.condition] = folder_of(run, peers)
            self.runs.append(peers[run.spec.condition])
        self.folders = {folder.path: folder for run in self.runs for folder in needs(run)}
        self.folders |= {run.path: run for run in self.runs}  # not the bare copy that another run needs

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
        """Rebuild a study from what `frozen` returned."""
        plugins.load(frozen["config"]["plugins"])
        return cls(
            config_class().model_validate(frozen["config"]), [Run.model_validate(r) for r in frozen["runs"]]
        )

    def trained(self) -> list[TrainedFolder[Any]]:
        return [folder for folder in self.folders.values() if isinstance(folder, TrainedFolder)]

    def reusing(self) -> list[RunFolder]:
        """The runs that take their weights from another."""
        return [run for run in self.folders.values() if isinstance(run, RunFolder) and run.original]

    def fine_tuning(self) -> list[RunFolder]:
        """The runs that train on from another's weights."""
        runs = (run for run in self.folders.values() if isinstance(run, RunFolder))
        return [run for run in runs if run.start and not run.original]

    def for_cohorts(self) -> list[Seq2SeqRunFolder]:
        """The runs that can train in a cohort, seed by seed, so that whole seeds finish first."""
        runs = {folder.path: folder for folder in self.runs if isinstance(folder, Seq2SeqRunFolder)}.values()
        if able := [folder for folder in runs if _joins_cohorts(folder)]:
            return sorted(able, key=lambda folder: folder.spec.seed)
        raise EoslabError("No model of this study can train in a cohort. docs/cluster.md says which can.")

    def targets(self, experiment: str | None = None) -> list[str]:
        """The results of one experiment, or of all."""
        chosen = self.config.chosen
        if experiment and experiment not in chosen:
            raise EoslabError(
                f"The target {experiment} is not among `experiments`, {self.config.experiments}."
            )
        names = [experiment] if experiment else list(chosen)
        results = [path for folder in self.runs if folder.run.experiment in names for path in folder.targets]
        return [*dict.fromkeys(results), *(path for name in names for path in chosen[name].also_builds)]


def _joins_cohorts(folder: Seq2SeqRunFolder) -> bool:
    """Whether the run can train in a cohort.

    A cohort holds all its examples on the GPU, so none can be drawn afresh, and it decodes nothing as it
    trains.
    """
    run = folder.spec
    watch = folder.evaluation.watch
    able = isinstance(run.model, Family) and run.model.largest_cohort > 0 and engine_for(run) == "fused"
    options = set(run.model.options_used()) - {"validate_every", "eos_weight"}
    is_plain = not (run.trained_as or run.init_from or options)
    return able and is_plain and not run.data.train_lengths and not (watch and watch.decoding)


def _behind_weights(run: RunFolder) -> Iterator[Folder[Spec]]:
    """The data and the other runs that a run's weights are made from."""
    yield from filter(None, (getattr(run.data, "corpus", None), run.data))
    if other := run.original or run.start:
        yield from _behind_weights(other)
        yield other


def needs(run: RunFolder) -> Iterator[Folder[Spec]]:
    """A run's folder, after those that it is made from and tested on."""
    yield from _behind_weights(run)
    yield run.tests
    if isinstance(run, Seq2SeqRunFolder):
        yield from filter(None, [run.length_model])
        for test in run.named_tests:
            yield from filter(None, (test.corpus, test.split, test))
    yield run
