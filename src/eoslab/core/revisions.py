"""What, besides its settings, decides a stored result: the revisions of the code that made it."""

from typing import NamedTuple

from eoslab.core import fingerprint, registry
from eoslab.core.parts import Part
from eoslab.core.specs.base import Spec
from eoslab.core.specs.data import Corpus, Split
from eoslab.core.specs.dyck import DyckData, DyckRun
from eoslab.core.specs.evaluation import Analysis, Decoding, Scoring
from eoslab.core.specs.runs import FertilityRun, Seq2SeqRun

# Raise one when a change to that stage alters its results, and only then: it retrains users' runs.
# tests/pins/ holds each stage to its numbers until it is raised.
STAGES = {"dyck_strings": 1, "corpus": 1, "split": 1, "training": 1, "dyck_model": 1, "length_model": 1}
_TRAINERS = {
    DyckRun: ("eoslab.train.dyck", "eoslab.tasks.dyck"),
    Seq2SeqRun: ("eoslab.train.seq2seq", "eoslab.data.split"),
    FertilityRun: ("eoslab.train.fertility", "eoslab.data.split"),
}


class Use(NamedTuple):
    """A part, or with the kind `stage` one of `STAGES`."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def part(self) -> Part | None:
        return None if self.kind == "stage" else registry.KINDS[self.kind][self.name]


def uses(spec: Spec) -> list[Use]:
    """All that `spec` needs to be made, its data included."""
    match spec:
        case DyckData():
            return [Use("stage", "dyck_strings")]
        case Corpus(source="file"):
            return [Use("stage", "corpus")]
        case Corpus():
            return [Use("stage", "corpus"), Use("task", spec.source)]
        case Split():
            return [Use("stage", "split"), *uses(spec.corpus)]
        case FertilityRun():
            return [Use("stage", "length_model"), *uses(spec.data)]
        case DyckRun():
            return _of_run(spec, [Use("stage", "dyck_model")])
        case Seq2SeqRun():
            return _of_run(spec, [Use(part.kind, part.name) for part in spec.model.parts_used()])
        case Decoding():
            return [Use("stop", name) for name in spec.stops]
        case Scoring():
            metrics = [Use("metric", name) for name in spec.metrics]
            return metrics + [Use("analysis", name) for name in spec.analyses]
        case Analysis():
            return [Use("analysis", spec.name)]
    return []


def _of_run(run: DyckRun | Seq2SeqRun, model: list[Use]) -> list[Use]:
    return [Use("stage", "training"), *model, Use("condition", run.condition), *uses(run.data)]


def raised(used: list[Use]) -> dict[str, int]:
    """The revisions that are past the first."""
    numbers = {str(use): use.part.revision if use.part else STAGES[use.name] for use in used}
    return {name: number for name, number in numbers.items() if number > 1}


def plugged_in(used: list[Use]) -> dict[str, str]:
    """The hash of each user's part."""
    return {str(use): fingerprint.of_plugin(use.part.origin) for use in used if use.part and use.part.origin}


def of(spec: Spec) -> dict[str, int | str]:
    return {**raised(uses(spec)), **plugged_in(uses(spec))}


def code(module: str, used: list[Use]) -> str:
    """The hash of eoslab's own code behind a job in `module`."""
    modules = {use.part.define.__module__ for use in used if use.part and not use.part.origin}
    return fingerprint.of_modules(module, *sorted(modules))


def training_code(spec: DyckRun | Seq2SeqRun | FertilityRun) -> str:
    trainer, data = _TRAINERS[type(spec)]
    return code(trainer, uses(spec)) + fingerprint.of_modules(data)
