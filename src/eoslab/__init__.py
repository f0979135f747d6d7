"""Reproduces and extends *The EOS Decision and Length Extrapolation* (Newman et al., 2020).

The Python names in `__all__` are public, and docs/extending.md shows each. All other names are internal.
"""

from eoslab.api import load, metrics
from eoslab.errors import EoslabError
from eoslab.parts.inputs import Prompts, Targets, TestSet, Until
from eoslab.registry import condition, metric, model, stop, task
from eoslab.specs import Model

__version__ = "0.2.0"
__all__ = [
    "EoslabError",
    "Model",
    "Prompts",
    "Targets",
    "TestSet",
    "Until",
    "__version__",
    "condition",
    "load",
    "metric",
    "metrics",
    "model",
    "stop",
    "task",
]
