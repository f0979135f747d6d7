"""Lets a plug-in import the shipped parts, and their settings' types, from where release 0.2 had them."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_TASKS = ("addition", "copy", "lookup", "pcfg", "reverse", "scan", "synthetic")
_SPECS = ("base", "numbers", "training", "model", "data", "dyck", "runs", "evaluation")
_MOVED = {
    "errors": ["core.errors"],
    "registry": ["core.registry"],
    "specs": [f"core.specs.{name}" for name in _SPECS],
    "data.vocabulary": ["core.vocabulary"],
    "parts": [],
    "parts.conditions": ["train.conditions"],
    "parts.inputs": ["core.part_inputs"],
    "parts.metrics": ["score.metrics"],
    "parts.stops": ["decode.stop_rules"],
    "parts.models": [],
    "parts.models.layered": ["models.layered"],
    "parts.models.transformers": ["models.decoder.settings", "models.relative.settings"],
    **{f"parts.models.{name}": [f"models.{name}.settings"] for name in ("opennmt", "pretrained", "rnn")},
    "parts.tasks": [],
    **{f"parts.tasks.{name}": [f"tasks.{name}"] for name in _TASKS},
}


class FormerNames:
    """A finder and loader. `importlib.abc` has base classes, but takes longer to import than all the rest."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package, _dot, rest = name.partition(".")
        if package != "eoslab" or rest not in _MOVED:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home in _MOVED[module.__name__.removeprefix("eoslab.")]:
            names = vars(import_module(f"eoslab.{home}"))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})
