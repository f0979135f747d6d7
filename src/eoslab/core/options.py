"""A part's own settings, which are the parameters of its function or constructor."""

import inspect
from collections.abc import Callable
from typing import Any

Field = tuple[Any, Any]  # an annotation, and a default or `...`, as pydantic takes them


def fields_of(define: Callable[..., Any]) -> dict[str, Field]:
    """A parameter with no annotation takes the type of its default."""
    fields = {}
    for name, parameter in inspect.signature(define, eval_str=True).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        annotation = parameter.annotation
        if annotation is parameter.empty:
            annotation = type(default) if isinstance(default, int | float | str) else Any
        fields[name] = annotation, default
    return fields
