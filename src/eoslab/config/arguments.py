"""Reads `--config` and `--configfile` as Snakemake does, for commands that run outside it."""

import argparse
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from eoslab.config.reading import Loader, parsed, read_settings
from eoslab.core.errors import EoslabError


def _arguments(words: list[str], others: bool = False, repeated: bool = False) -> argparse.Namespace:
    parser = argparse.ArgumentParser("eoslab", add_help=not others, allow_abbrev=not others)
    parser.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        default=[],
        type=Path,
        action="extend" if repeated else "store",
    )
    parser.add_argument("--config", "-C", nargs="*", default=[], metavar="KEY=VALUE")
    return parser.parse_known_args(words)[0] if others else parser.parse_args(words)


def entries(words: list[str], flag: str, loader: Loader = yaml.SafeLoader) -> dict[str, Any]:
    """From words of the form KEY=VALUE."""
    settings: dict[str, Any] = {}
    for entry in words:
        key, equals, value = entry.partition("=")
        if not equals:
            raise EoslabError(f"{flag} {entry}: give KEY=VALUE.")
        update_config(settings, {key: parsed(value, loader)})
    return settings


def _layered(*layers: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for layer in layers:
        update_config(settings, layer)
    return settings


def _settings(files: list[Path], changes: list[str]) -> dict[str, Any]:
    """Any other reading could name other runs than Snakemake made, and `clean` would delete those."""
    as_text = entries(changes, "--config", yaml.BaseLoader)  # so 010 comes to mean ten, and not eight
    given = _layered(*map(read_settings, files), as_text)
    return _layered(*map(read_settings, Path().glob("config.yaml")), given)


def settings_from(words: list[str], others: bool = False) -> dict[str, Any]:
    """With `others`, `words` may hold any of Snakemake's other arguments."""
    arguments = _arguments(words, others)
    return _settings(arguments.configfile, arguments.config)


def each_config(words: list[str]) -> list[dict[str, Any]]:
    """With each --configfile as a study of its own, beside that of `config.yaml` if there is one."""
    arguments = _arguments(words, repeated=True)
    files = [[path] for path in arguments.configfile]
    if Path("config.yaml").exists() or not files:
        files.append([])
    return [_settings(own, arguments.config) for own in files]
