"""Reads `--config` and `--configfile` as Snakemake does, for commands that run outside it."""

import argparse
from pathlib import Path
from typing import Any

import yaml

from eoslab.config.load import TOO_DEEP, check_size, merged, plugins_of
from eoslab.core.errors import EoslabError

MAX_BYTES = 2**18


def _parsed(text: str | bytes) -> Any:
    try:
        value = yaml.safe_load(text)
    except RecursionError:
        raise EoslabError(TOO_DEEP) from None
    except (yaml.YAMLError, ValueError) as error:
        raise EoslabError(f"Cannot read the config: {error}") from None
    check_size(value)
    return value


def read_settings(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise EoslabError(f"Cannot read the config: {error}") from None
    if len(content) > MAX_BYTES:
        raise EoslabError(f"{path} is over {MAX_BYTES // 1024} KiB, the limit for a config.")
    if not isinstance(values := _parsed(content) or {}, dict):
        raise EoslabError(f"{path} should hold a mapping of settings.")
    return values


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


def entries(words: list[str], flag: str) -> dict[str, Any]:
    """From words of the form KEY=VALUE."""
    settings: dict[str, Any] = {}
    for entry in words:
        key, equals, value = entry.partition("=")
        if not equals:
            raise EoslabError(f"{flag} {entry}: give KEY=VALUE.")
        settings = merged(settings, {key: _parsed(value)})
    return settings


def _settings(files: list[Path], changes: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for path in [*Path().glob("config.yaml"), *files]:
        settings = merged(settings, read_settings(path))
    return merged(settings, entries(changes, "--config"))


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


def plugins_here() -> list[str]:
    """Those that the working folder's `config.yaml` names."""
    return plugins_of(settings_from([]))
