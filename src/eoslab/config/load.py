"""Lays the user's settings over a scale's, and turns validation faults into plain messages."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from eoslab import plugins
from eoslab.config.schema import BUILT_IN, SCALES, Config, PluginsOnly
from eoslab.errors import EoslabError, choices

Model = TypeVar("Model", bound=BaseModel)
MAX_DEPTH, MAX_VALUES = 20, 100_000
TOO_DEEP = f"The config is nested over {MAX_DEPTH} deep, the limit."


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge, anything else replaces, and a section with nothing under it changes nothing."""
    result = dict(base)
    for key, value in changes.items():
        if isinstance(result.get(key), Mapping) and (value is None or isinstance(value, Mapping)):
            value = merged(result[key], value or {})
        result[key] = value
    return result


def packaged(name: str) -> dict[str, Any]:
    return yaml.safe_load((Path(__file__).parent / name).read_text())


def check_size(settings: object) -> None:
    """YAML's aliases can make a few lines stand for billions of values, or for themselves."""
    level, count = [settings], 0
    for _ in range(MAX_DEPTH + 1):
        nested = (one for one in level if isinstance(one, Mapping | list | tuple))
        inner = [one.values() if isinstance(one, Mapping) else one for one in nested]
        if (count := count + sum(map(len, inner))) > MAX_VALUES:
            raise EoslabError(f"The config has over {MAX_VALUES:,} values, the limit.")
        if not (level := [value for values in inner for value in values]):
            return
    raise EoslabError(TOO_DEEP)


def _with_nulls(value: Any) -> Any:
    """Snakemake's `--config` passes nested values as strings. Pydantic converts all of them but this one."""
    if isinstance(value, Mapping):
        return {key: _with_nulls(inner) for key, inner in value.items()}
    return None if value == "null" else value


def plugins_of(settings: Mapping[str, Any]) -> list[str]:
    return validated(PluginsOnly, {"plugins": settings.get("plugins") or []}).plugins


def load(settings: Mapping[str, Any]) -> Config:
    check_size(settings)
    settings = dict(_with_nulls(settings))
    scale = settings.get("scale", "quick")
    if scale not in SCALES:
        raise EoslabError(f"scale = {scale!r}: it should be one of {', '.join(SCALES)}.")
    settings = settings | {"plugins": plugins_of(settings)}
    plugins.load(settings["plugins"])
    defaults = packaged(f"scales/{scale}.yaml")
    each_dataset, datasets = defaults.pop("each_dataset"), settings.get("datasets", {})
    defaults["datasets"] = dict.fromkeys(datasets, each_dataset) if isinstance(datasets, Mapping) else {}
    for name, own in defaults["datasets"].items():  # an official split is sampled only at the user's word
        if isinstance(datasets[name], Mapping) and datasets[name].get("valid"):
            defaults["datasets"][name] = own | {"test_size": None}
    if "seeds" in settings:  # the user's seeds outrank those that the scale gives an experiment
        for name in BUILT_IN:
            defaults[name].pop("seeds", None)
    config = validated(Config, merged(defaults, settings))
    for name in config.datasets:
        if name in BUILT_IN or not name.strip():
            raise EoslabError(f"datasets has the name {name!r}: choose one other than {', '.join(BUILT_IN)}.")
    known = [*BUILT_IN, *config.datasets]
    for name in config.experiments or ():
        if name not in known:
            raise EoslabError(f"experiments has {name!r}: {choices(name, known)}")
    return config


def validated(model: type[Model], values: Mapping[str, Any], *place: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise EoslabError("\n".join(_explained(model, fault, place) for fault in error.errors())) from None


def _explained(model: type[BaseModel], fault: Any, place: tuple[str, ...]) -> str:
    keys = [key for key in fault["loc"] if isinstance(key, str) and "[" not in key]
    setting, value = ".".join([*place, *keys]), fault["input"]
    if fault["type"] == "extra_forbidden":
        return f"{setting} = {value!r} is not a setting: {choices(keys[-1], _keys_at(model, keys[:-1]))}"
    if fault["type"] == "missing":
        return (
            f"{setting} is needed."
            if keys[-1] == fault["loc"][-1]
            else f"{setting} = {value!r}: give two values."
        )
    reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "model_type":
        reason = "it should be a mapping of settings"
    return f"{setting}: {reason}." if isinstance(value, dict) else f"{setting} = {value!r:.200}: {reason}."


def _keys_at(model: Any, keys: list[str]) -> list[str]:
    for key in keys:
        model = model.model_fields[key].annotation if hasattr(model, "model_fields") else get_args(model)[1]
    return sorted(model.model_fields)
