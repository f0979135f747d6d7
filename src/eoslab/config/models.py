"""From a model's name and options to its spec."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from eoslab import registry
from eoslab.config.load import packaged, validated
from eoslab.errors import EoslabError, choices
from eoslab.specs import DyckModel, Model

MAX_WEIGHTS = 2 * 10**10


@cache
def presets() -> dict[str, dict[str, Any]]:
    return packaged("presets.yaml")


def seq2seq_model(
    name: str, options: dict[str, dict[str, Any]], cutoff: object, place: str, swept: Mapping[str, Any] = {}
) -> Model:
    """`options` is the experiment's `model_options`, and `place` the experiment's key."""
    values = _values(name, options, place, ())
    by_cutoff = values.pop("by_cutoff", {})
    if not isinstance(by_cutoff, dict) or not all(isinstance(value, dict) for value in by_cutoff.values()):
        raise EoslabError(f"{place}.model_options.{name}.by_cutoff = {by_cutoff!r}: map cutoffs to settings.")
    values |= {str(key): value for key, value in by_cutoff.items()}.get(str(cutoff), {})
    values |= swept
    kind, key = values.get("kind"), f"{place}.model_options.{name}"
    if kind is None:
        raise EoslabError(
            f"{key} needs a `preset` to start from, or a `kind` ({', '.join(registry.models)})."
        )
    if str(kind) not in registry.models:
        raise EoslabError(f"{key}.kind = {kind!r}: {choices(kind, list(registry.models))}")
    settings: Any = registry.models[kind].define
    for setting in swept.keys() - settings.model_fields.keys():
        valid = choices(setting, sorted(settings.model_fields))
        raise EoslabError(f"{place}.sweep has {setting!r}, which {name} lacks: {valid}")
    model = validated(settings, values, place, *("sweep",) if swept else ("model_options", name))
    if (weights := model.workload().weights) > MAX_WEIGHTS:
        raise EoslabError(f"{key} has about {weights:,} weights. The limit is {MAX_WEIGHTS:,}.")
    return model


def _values(
    name: str, options: dict[str, dict[str, Any]], place: str, seen: tuple[str, ...]
) -> dict[str, Any]:
    """A `preset` is a packaged one, another of the experiment's models, or a kind with its defaults."""
    if name in options and name not in seen:
        own = dict(options[name])
        parent = str(own.pop("preset", name if name in presets() else ""))
        if not parent and name in registry.models:
            own.setdefault("kind", name)
        inherited = _values(parent, options, place, (*seen, name)) if parent else {}
        for setting in inherited.get("by_cutoff", {}).copy():  # the user's value holds at every cutoff
            kept = {key: value for key, value in inherited["by_cutoff"][setting].items() if key not in own}
            inherited["by_cutoff"] = inherited["by_cutoff"] | {setting: kept}
        return inherited | own
    if name in registry.models and name not in presets():
        return {"kind": name}
    if name not in presets():
        key = f"{place}.model_options.{seen[-1]}.preset" if seen else f"{place}.models"
        valid = [model for model in options if model not in seen] + list(
            dict.fromkeys([*presets(), *registry.models])
        )
        raise EoslabError(f"{key} has {name!r}: {choices(name, valid)}")
    return dict(presets()[name])


def dyck_model(depth: int, options: dict[str, Any], swept: Mapping[str, Any] = {}) -> DyckModel:
    paper = {"hidden": 5 * depth, "batch_size": round(2 ** (min(depth, 8) / 2 + 2)), "rate": 0.01}
    return validated(DyckModel, {**paper, **options, **swept}, "dyck", "sweep" if swept else "model")
