"""The kinds of number that settings take."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Integer = Annotated[int, BeforeValidator(_not_boolean)]
Count = Annotated[Integer, Field(gt=0)]
# Each limit is far above real use, and stops a slip before it fills the memory. docs/config.md lists them.
Width = Annotated[Count, Field(le=65_536)]
Depth = Annotated[Count, Field(le=256)]
Few = Annotated[Count, Field(le=1000)]
Many = Annotated[Count, Field(le=10**9)]
Size = Annotated[Count, Field(le=20_000_000)]  # of a task
BatchSize = Annotated[Count, Field(le=10**7)]
Length = Annotated[Count, Field(le=1_000_000)]
Seed = Annotated[Integer, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]


def _ordered(lengths: tuple[int, int]) -> tuple[int, int]:
    if lengths[0] > lengths[1]:
        raise ValueError("Input should be the shortest length and then the longest")
    return lengths


Lengths = Annotated[tuple[Length, Length], AfterValidator(_ordered)]
