"""Says what each task and model of a study is, and how it differs from the others."""

import inspect
import re
from collections import defaultdict
from typing import Any, NamedTuple

from eoslab.analysis.pooling import settings_of
from eoslab.analysis.records import Record
from eoslab.analysis.traits import traits_of
from eoslab.core import registry
from eoslab.core.parts import Part
from eoslab.core.specs.training import Training
from eoslab.report import names

_ALWAYS_SHOWN = ("name", "positions", "mixer", "layers", "hidden")
_FILLED_IN = ("kind", "steps", "longest_example", "task_readout")  # or said in words


class Entry(NamedTuple):
    """One experiment."""

    title: str
    task: str
    kinds: list[str]  # what each kind of model is
    models: dict[str, str]


def _first_line(part: Part, of_module: bool = False) -> str:
    """A shipped task with a file of its own is described at the top of that."""
    own_file = of_module and not part.origin and part.define.__module__.endswith(f".{part.name}")
    described = inspect.getmodule(part.define) if own_file else part.define
    return (inspect.getdoc(described) or "").partition("\n")[0]


def _option(task: Part | None, name: str, value: object) -> str:
    """What the task's docstring says of an option that is switched on, or else the option's value."""
    text = " ".join((inspect.getdoc(task.define) or "").split()) if task else ""
    said = re.search(rf"With `{re.escape(name)}`, .*?\.(?= |$)", text) if value is True else None
    return said[0] if said else f"It has {name}: {str(value).lower() if isinstance(value, bool) else value}."


def task_of(record: Record) -> str:
    """Describe a run's data, with the options that change how an example is to be read."""
    data: Any = record["run"]["spec"]["data"]
    if "corpus" not in data:
        return _first_line(traits_of(record["label"]["experiment"]))
    source = data["corpus"]["source"]
    task = registry.tasks.parts.get(source)
    sentences = [
        (_first_line(task, of_module=True) if task else "") or f"Pairs from {record['label']['data']}."
    ]
    sentences += [_option(task, *pair) for pair in data["corpus"].get("options", {}).items()]
    if lengths := data.get("train_lengths"):
        sentences.append(f"Training has lengths {lengths[0]} to {lengths[1]}.")
    if pattern := data.get("held_out_pattern"):
        sentences.append(f"Training lacks the sources that match {pattern}.")
    return " ".join(sentences).replace("`", "")


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{name} {_in_words(inner)}' for name, inner in value.items())})"
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _model(record: Record, beside: list[Record]) -> str:
    """A model's main settings, its options of training, and how it differs from most models of its kind."""
    spec: Any = record["run"]["spec"]
    kind = spec["model"].get("kind")
    models: list[Any] = [other["run"]["spec"]["model"] for other in beside]
    models = [model for model in models if model.get("kind") == kind]

    def is_shown(name: str, value: object) -> bool:
        if name in Training.optional_settings:  # which earlier records lack, so they would not be counted
            return value != Training.model_fields[name].default
        having = [model[name] for model in models if name in model]
        is_unusual = 2 * having.count(value) <= len(having) or len(having) == 1 < len(models)
        return name in _ALWAYS_SHOWN or (is_unusual and name not in _FILLED_IN)

    shown = (pair for pair in spec["model"].items() if pair[1] not in (None, []) and is_shown(*pair))
    settings = "; ".join(f"{name} {_in_words(value)}" for name, value in shown)
    trained = "takes weights that were trained" if spec.get("trained_as") else "was trained"
    steps = names.counted(record["run"]["steps"], "further step" if spec.get("init_from") else "step")
    return f"{f'{kind}, with' if kind else 'It has'} {settings}. It {trained} for {steps}."


def _models(runs: list[Record]) -> dict[str, str]:
    """Describe each model by a run of it. One that repeats an earlier model says so."""
    lines = {}
    named: dict[str, str] = {}
    for run in runs:
        name = names.model(run["label"]["model"])
        line = _model(run, runs)
        settings = sorted(
            pair for pair in settings_of(run).items() if pair[0].startswith(("model.", "init_from."))
        )
        first = named.setdefault(repr((line, settings)), name)
        lines[name] = line if first == name else f"It has the same settings as {first}."
    return lines


def glossary(records: list[Record]) -> list[Entry]:
    firsts: dict[str, dict[str, Record]] = defaultdict(dict)  # a run of each model
    for record in records:
        firsts[record["label"]["experiment"]].setdefault(record["label"]["model"], record)
    entries = []
    for experiment, models in firsts.items():
        runs = list(models.values())
        kinds = dict.fromkeys(str(run["run"]["spec"]["model"].get("kind")) for run in runs)
        about = [
            f"{kind}: {_first_line(registry.models[kind]).replace('`', '')}"
            for kind in kinds
            if kind in registry.models
        ]
        entries.append(Entry(names.experiment(experiment), task_of(runs[0]), about, _models(runs)))
    return entries
