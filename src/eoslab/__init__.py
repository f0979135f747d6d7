"""Reproduces and extends *The EOS Decision and Length Extrapolation* (Newman et al., 2020).

The Python names in `__all__` are public, and docs/extending.md shows each. All other names are internal.
"""

import sys

from eoslab.api import examples, load, metrics
from eoslab.core.errors import EoslabError
from eoslab.core.part_inputs import Prompts, Targets, TestSet, Until
from eoslab.core.registry import condition, metric, mixer, model, positions, stop, task
from eoslab.core.specs.model import Model
from eoslab.core.version import VERSION
from eoslab.former_names import FormerNames

sys.meta_path.append(FormerNames())

__version__ = VERSION
__all__ = [
    "EoslabError",
    "Model",
    "Prompts",
    "Targets",
    "TestSet",
    "Until",
    "__version__",
    "condition",
    "examples",
    "load",
    "metric",
    "metrics",
    "mixer",
    "model",
    "positions",
    "stop",
    "task",
]
