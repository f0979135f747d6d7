"""What, besides its settings, decides a stored result: the revisions of the code that made it."""

from typing import NamedTuple

from eoslab import fingerprint, registry
from eoslab.specs import (
    Corpus,
    Decoding,
    DyckData,
    DyckRun,
    FertilityRun,
    Scoring,
    Seq2SeqRun,
    Spec,
    Split,
)

# Raise one when a change to that stage alters its results, and only then: it retrains users' runs.
# tests/upgrade/ holds each stage to the numbers of the last release until it is raised.
STAGES = {"dyck_strings": 1, "corpus": 1, "split": 1, "training": 1, "dyck_model": 1, "length_model": 1}


class Use(NamedTuple):
    """A part, or with the kind `stage` one of `STAGES`."""

    kind: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"

    @property
    def part(self) -> registry.Part | None:
        return None if self.kind == "stage" else registry.KINDS[self.kind][self.name]


def uses(spec: Spec) -> list[Use]:
    """All that `spec` needs to be made, its data included."""
    match spec:
        case DyckData():
            return [Use("stage", "dyck_strings")]
        case Corpus():
            return [Use("stage", "corpus"), *[Use("task", spec.source)] * (spec.source != "file")]
        case Split():
            return [Use("stage", "split"), *uses(spec.corpus)]
        case FertilityRun():
            return [Use("stage", "length_model"), *uses(spec.data)]
        case DyckRun() | Seq2SeqRun():
            model = Use("stage", "dyck_model") if isinstance(spec, DyckRun) else Use("model", spec.model.kind)
            return [Use("stage", "training"), model, Use("condition", spec.condition), *uses(spec.data)]
        case Decoding():
            return [Use("stop", name) for name in spec.stops]
        case Scoring():
            return [Use("metric", name) for name in spec.metrics]
    return []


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
    if any(use.kind == "model" and use.part and use.part.origin for use in used):
        modules.add("eoslab.models.network")
    return fingerprint.of_modules(module, *sorted(modules))


def training_code(spec: DyckRun | Seq2SeqRun | FertilityRun) -> str:
    stage = {DyckRun: "dyck", Seq2SeqRun: "seq2seq", FertilityRun: "fertility"}[type(spec)]
    data = fingerprint.of_modules("eoslab.data.dyck" if stage == "dyck" else "eoslab.data.split")
    return f"{code(f'eoslab.train.{stage}', uses(spec))}{data}"
