"""What the registry knows of each kind of part. Other code asks for these traits, and never for a name."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from eoslab.core import plugins
from eoslab.core.errors import EoslabError

Readout = Literal["generated", "aligned", "blanks"]
Field = tuple[Any, Any]  # an annotation, and a default or `...`, as pydantic takes them


@dataclass(frozen=True, eq=False)
class Part:
    """Something that a config can name, such as a task or a metric, whether eoslab's or a user's."""

    kind: str
    name: str
    title: str
    revision: int
    define: Callable[..., Any]  # the decorated function or class
    origin: plugins.Origin | None  # None for eoslab's own

    @property
    def gives_way(self) -> bool:
        """Whether a user's part may take this one's name. So a new part breaks no user's."""
        return not self.origin and getattr(self.define, "gives_way", False)

    def fault(self, complaint: str) -> EoslabError:
        """An error that names the part, and its file and line if it is a user's."""
        return EoslabError(f"{f'{self.origin}: ' if self.origin else ''}{self.name} {complaint}.")

    def check_call(self, function: Callable[..., Any], form: str, *given: object, **named: object) -> None:
        """Refuse a `function` of the part that cannot be called with these arguments."""
        try:
            inspect.signature(function).bind(*given, **named)
        except TypeError as error:
            raise self.fault(f"should have the form {form}: {error}") from None


@dataclass(frozen=True, eq=False)
class Task(Part):
    """A source of examples: a whole corpus, or one example of a given length, or both."""

    lengths: tuple[int, int] | None
    distinct: bool
    has_corpus: bool  # whether `define` yields one
    draw: Callable[..., Any] | None  # one pair of a given length
    words: Callable[..., Any] | Sequence[str]
    readout: Readout

    @property
    def gives_way(self) -> bool:
        return not self.origin and not self.has_corpus  # so no paper's experiment rests on it


@dataclass(frozen=True, eq=False)
class Condition(Part):
    """A change to the targets that a model is trained on."""

    eos: bool
    adversary: bool


@dataclass(frozen=True, eq=False)
class Stop(Part):
    """A rule that ends each output."""

    needs_eos: bool
    needs_eos_weight: bool  # whether studies apply it only to models with an `eos_weight` other than 0 or 1
    oracle: bool
    greedy_only: bool
    length_model: bool
    window: bool  # whether it runs on past the reference's length, for a metric that looks round it
    fit: Callable[..., Any] | None


@dataclass(frozen=True, eq=False)
class Metric(Part):
    """A function that scores outputs against references."""

    higher_is_better: bool
    range: tuple[float | None, float | None]  # its lowest and highest value, where it has them
    learned: float | None  # the validation score of a run that has learned its training lengths
    window: bool


@dataclass(frozen=True, eq=False)
class Experiment(Part):
    """One of a paper's experiments. Its `define` is its section of the config."""

    setting: str = "cutoff {}"  # how a value of the `setting` column is written, as a format
    axis: str = "cutoff"  # what that column is called
    decodes: bool = True  # whether its models write outputs, and so have stop rules


@dataclass(frozen=True, eq=False)
class Analysis(Part):
    """A further study of a run's outputs or hidden states."""

    reads: Literal["outputs", "states"]
    reference_condition: str | None  # the condition whose run it compares each other run with
    metric_titles: Mapping[str, str]


def fields_of(define: Callable[..., Any]) -> dict[str, Field]:
    """A part's own settings, which are the parameters of its function or constructor.

    A parameter with no annotation takes the type of its default.
    """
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
