"""Finds what the papers offer, by the names of their files, so that the core imports none of them.

A folder of `papers/` may hold any of these:

    experiments.py  registers experiments, which become sections of the config
    analyses.py     registers analyses of outputs and of hidden states
    presets.yaml    its models and their recipes
    scales.yaml     its experiments' defaults at each scale
    reported.csv    its figures, to stand beside ours
    claims.py       CLAIMS, and `subsets` of an experiment that deserve a verdict of their own
    tables.py       LAYOUTS of its experiments' main tables, and its `further_tables`
    figures.py      `figures` of one experiment's records
    positions.py    `published` scores for a comparison of position schemes
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

_FOLDER = Path(__file__).resolve().parents[1] / "papers"


def files(name: str) -> list[Path]:
    return sorted(_FOLDER.glob(f"*/{name}"))


def module_names(name: str) -> list[str]:
    return [f"eoslab.papers.{path.parent.name}.{name}" for path in files(f"{name}.py")]


def modules(name: str) -> list[ModuleType]:
    return [import_module(module) for module in module_names(name)]
