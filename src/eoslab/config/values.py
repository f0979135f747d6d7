"""The kinds of value that config keys take."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field

from eoslab.core import registry
from eoslab.core.specs.numbers import Seed

T = TypeVar("T")


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _canonical(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("Input should list at least one value")
    return sorted(set(values))


def _cutoff(value: object) -> int | float:
    try:
        number = float(str(value))
    except ValueError:
        number = 0.0
    if 0 < number < 1:
        return number
    if number >= 1 and number.is_integer():
        return int(number)
    raise ValueError("Input should be a whole number of tokens, or a quantile between 0 and 1")


TaskName = Annotated[str, AfterValidator(registry.tasks.require)]
ConditionName = Annotated[str, AfterValidator(registry.conditions.require)]
StopName = Annotated[str, AfterValidator(registry.stops.require)]
MetricName = Annotated[str, AfterValidator(registry.metrics.require)]
AnalysisName = Annotated[str, AfterValidator(registry.analyses.require)]
Listed = Annotated[list[T], BeforeValidator(_listed)]  # one value or several
Some = Annotated[Listed[T], AfterValidator(_canonical)]  # at least one, in any order
Cutoff = Annotated[int | float, BeforeValidator(_cutoff)]
Files = Annotated[Listed[str], Field(min_length=1, max_length=2)]
Seeds = Annotated[Some[Seed], Field(max_length=10_000)]
