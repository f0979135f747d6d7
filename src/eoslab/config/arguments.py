"""Reads `--config` and `--configfile` as Snakemake does, for commands that run outside it."""

import argparse
from pathlib import Path
from typing import Any

import yaml

from eoslab.config.load import merged, plugins_of
from eoslab.errors import EoslabError


def settings_from(words: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser("eoslab")
    parser.add_argument("--configfile", "--configfiles", nargs="+", default=[], type=Path)
    parser.add_argument("--config", "-C", nargs="*", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args(words)
    settings: dict[str, Any] = {}
    try:
        for path in [*Path().glob("config.yaml"), *arguments.configfile]:
            values = yaml.safe_load(path.read_bytes()) or {}
            if not isinstance(values, dict):
                raise EoslabError(f"{path} should hold a mapping of settings.")
            settings = merged(settings, values)
        for entry in arguments.config:
            key, equals, value = entry.partition("=")
            if not equals:
                raise EoslabError(f"--config {entry}: give KEY=VALUE.")
            settings = merged(settings, {key: yaml.safe_load(value)})
    except (OSError, yaml.YAMLError) as error:
        raise EoslabError(f"Cannot read the config: {error}") from None
    return settings


def plugins_here() -> list[str]:
    """Those that the working folder's `config.yaml` names."""
    return plugins_of(settings_from([]))
