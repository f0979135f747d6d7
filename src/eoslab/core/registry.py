"""The kinds of part, and the decorators that register eoslab's own and a user's alike.

Every decorator takes the part's `name` in configs, a `title` for tables and figures, and a `revision` to
raise when a change alters the part's results.
"""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, Literal, Protocol, TypeVar, get_args

from eoslab.core import plugins
from eoslab.core.errors import EoslabError, choices
from eoslab.core.parts import Analysis, Condition, Experiment, Metric, Part, Readout, Stop, Task

_PACKAGE = Path(__file__).resolve().parents[1]
_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "task": ("rng",),
    "condition": ("targets", "rng"),
    "stop": ("prompts",),
    "metric": ("outputs", "references"),
    "loss": ("logits", "labels", "tokens"),
}
_NOUNS = {"positions": "position scheme", "attention": "variant of attention"}
Definition = TypeVar("Definition", bound=Callable[..., Any])


class Decorator(Protocol):
    def __call__(self, define: Definition) -> Definition: ...


P = TypeVar("P", bound=Part)


def _check_signature(part: Part) -> None:
    if part.kind not in _ARGUMENTS:
        return
    if not callable(part.define):
        raise EoslabError(f"{part.name} should be a function.")
    signature = inspect.signature(part.define)
    names = _ARGUMENTS[part.kind]
    if isinstance(part, Task) and not part.has_corpus:
        names = (*names, "length")
    named = {"test": None} if part.kind == "metric" and "test" in signature.parameters else {}
    try:
        (signature.bind_partial if part.kind == "task" else signature.bind)(*names, **named)
    except TypeError as error:
        raise EoslabError(f"{part.name} should take the arguments ({', '.join(names)}): {error}.") from None


class Registry(Generic[P]):
    """The parts of one kind, by name."""

    def __init__(self, kind: str, record: type[P], files: str) -> None:
        """`files` is a glob of the modules that register eoslab's own parts. They load on first use."""
        self.kind = kind
        self.noun = _NOUNS.get(kind, kind)
        self._record = record
        self._files = files
        self._parts: dict[str, P] = {}
        self._loaded = False
        self.recorded: dict[str, dict[str, Any]] = {}  # what records say of parts that may not be loaded

    @property
    def parts(self) -> dict[str, P]:
        if not self._loaded:
            for path in sorted(_PACKAGE.glob(self._files)):
                import_module(".".join(["eoslab", *path.relative_to(_PACKAGE).with_suffix("").parts]))
            self._loaded = True
        return self._parts

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __getitem__(self, name: str) -> P:
        if name not in self.parts:
            raise EoslabError(f"There is no {self.noun} {name!r}: {choices(name, list(self))}")
        return self.parts[name]

    def of_users(self) -> list[P]:
        return [part for part in self._parts.values() if part.origin]

    def require(self, name: str) -> str:
        """Check that a part has this name, for pydantic's validators, which add its place in the config."""
        if name not in self.parts:
            raise ValueError(f"there is no such {self.noun}: {choices(name, list(self)).removesuffix('.')}")
        return name

    def title(self, name: str) -> str:
        """The title of a part. It takes any name, since a record may name a plug-in that is not loaded."""
        return (
            self.parts[name].title if name in self.parts else self.recorded.get(name, {}).get("title", name)
        )

    def ordered(self, names: Iterable[str]) -> list[str]:
        """The distinct `names`, in the order of their registration."""
        wanted = set(names)
        return [name for name in self if name in wanted] + sorted(wanted - set(self))

    def check_name(self, name: str) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9_]*", name) or "_beam" in name:
            raise EoslabError(
                f"A {self.noun} needs a name of small letters, digits and underscores, without `_beam`, "
                f'as in @eoslab.{self.kind}("my_{self.kind}").'
            )

    def register(self, name: str, title: str | None, revision: int, **traits: Any) -> Decorator:
        self.check_name(name)

        def decorate(define: Definition) -> Definition:
            origin = plugins.origin(inspect.currentframe())
            earlier = (self.parts if origin else self._parts).get(name)
            # A file that is run again, or a notebook's cell, may redefine its own part.
            is_own = earlier and origin and earlier.origin and origin.may_replace(earlier.origin)
            if earlier and not (is_own or (origin and earlier.gives_way)):
                raise EoslabError(f"{earlier.origin or 'eoslab'} already has a {self.noun} named {name!r}.")
            part = self._record(self.kind, name, title or name, revision, define, origin, **traits)
            if origin:
                _check_signature(part)
            self._parts[name] = part
            return define

        return decorate


tasks = Registry("task", Task, "tasks/[!_]*.py")
conditions = Registry("condition", Condition, "train/conditions.py")
stops = Registry("stop", Stop, "evaluate/decode/stop_rules.py")
metrics = Registry("metric", Metric, "evaluate/score/metrics.py")
models = Registry("model", Part, "models/*/model.py")
schemes = Registry("positions", Part, "models/decoder/positions/[!_]*.py")
mixers = Registry("mixer", Part, "models/decoder/mixers/[!_]*.py")
attention_variants = Registry("attention", Part, "models/decoder/attention/[!_]*.py")
interventions = Registry("intervention", Part, "papers/*/interventions.py")
losses = Registry("loss", Part, "papers/*/losses.py")
experiments = Registry("experiment", Experiment, "papers/*/experiments.py")
analyses = Registry("analysis", Analysis, "papers/*/analyses.py")
KINDS: dict[str, Registry[Any]] = {
    kind.kind: kind
    for kind in (
        *(tasks, conditions, stops, metrics, models, schemes, mixers),
        *(attention_variants, interventions, losses, experiments, analyses),
    )
}


def task(
    name: str,
    *,
    title: str | None = None,
    revision: int = 1,
    lengths: tuple[int, int] | None = None,
    distinct: bool = False,
    by_length: bool | Callable[..., Any] = False,
    words: Callable[..., Any] | Sequence[str] = (),
    readout: str = "generated",
) -> Decorator:
    """Register `function(rng, **options)`, which yields pairs of source and target text.

    With `by_length=True` it is `function(rng, length, **options)` instead, which returns one pair.
    A task that can be used both ways gives that second function as `by_length`. `words` are all that it may
    draw, or a function of its options that returns them.

    If the shortest and longest targets' `lengths` are given, a cutoff outside them is refused at once.
    `distinct` promises that no source comes twice. A pair may have a third item, a dictionary of labels by
    which scores are broken down. `readout` is the default of its experiments' setting of that name.
    """
    tasks.check_name(name)
    if readout not in get_args(Readout):
        raise EoslabError(
            f"The `readout` of {name} is {readout!r}: {choices(readout, list(get_args(Readout)))}"
        )

    def decorate(define: Definition) -> Definition:
        draw = define if by_length is True else by_length or None
        traits = {"lengths": lengths, "distinct": distinct, "words": words, "readout": readout}
        return tasks.register(name, title, revision, **traits, has_corpus=draw is not define, draw=draw)(
            define
        )

    return decorate


def condition(
    name: str, *, eos: bool, title: str | None = None, revision: int = 1, adversary: bool = False
) -> Decorator:
    """Register `function(targets, rng)`, which changes the training `Targets` in place.

    `eos` says whether targets end in EOS, and `adversary` adds a loss that hides position from the state.
    """
    return conditions.register(name, title, revision, eos=eos, adversary=adversary)


def stop(
    name: str,
    *,
    title: str | None = None,
    revision: int = 1,
    needs_eos: bool = False,
    needs_eos_weight: bool = False,
    oracle: bool = False,
    greedy_only: bool = False,
    length_model: bool = False,
    window: bool = False,
    fit: Callable[..., Any] | None = None,
) -> Decorator:
    """Register `function(prompts)`, which returns a length for each of the `Prompts`, or an `Until`.

    Only an `oracle` is told the references' lengths. `prompts.fitted` holds the experiment's `length_model`,
    or the arrays that `fit(trained, examples)` made from the model and its training examples.
    """
    needs = {"needs_eos": needs_eos, "needs_eos_weight": needs_eos_weight, "length_model": length_model}
    traits = {"oracle": oracle, "greedy_only": greedy_only, "window": window}
    return stops.register(name, title, revision, **needs, **traits, fit=fit)


def metric(
    name: str,
    *,
    title: str | None = None,
    revision: int = 1,
    higher_is_better: bool = True,
    range: tuple[float | None, float | None] = (None, None),
    learned: float | None = None,
    window: bool = False,
) -> Decorator:
    """Register `function(outputs, references)`, which scores lists of tokens and may also take `test`.

    `range` is its lowest and highest possible value, with None for an end that it lacks. A run whose
    validation score is worse than `learned` is flagged. The oracle cuts outputs at the reference's length,
    unless the metric searches the `window` round it.
    """
    try:
        low, high = (None if end is None or math.isinf(end) else float(end) for end in range)
        ordered = low is None or high is None or low < high
    except (TypeError, ValueError):
        ordered = False
    if not ordered:
        raise EoslabError(f"The `range` of {name} should be its lowest and highest value, such as (0, 1).")
    traits = {"higher_is_better": higher_is_better, "range": (low, high), "learned": learned}
    return metrics.register(name, title, revision, **traits, window=window)


def model(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register a subclass of `Model`, whose fields are its settings. Configs name it as a `kind`."""
    register = models.register(name, title, revision)

    def decorate(define: Any) -> Any:
        if not hasattr(define, "network"):
            raise EoslabError(f"The model {name!r} should be a subclass of eoslab.Model.")
        define.registered_as = name
        return register(define)

    return decorate


def positions(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register a PyTorch module as a position scheme of the decoder-only model.

    It has any of the methods `number(words)`, `embed(positions)`, `turn(heads, positions)` and
    `bias(queries, keys)`. Its constructor's parameters are settings: the model's, or else its own.
    """
    return schemes.register(name, title, revision)


def mixer(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register a PyTorch module, with `forward(x, cache, context)`, to take the place of attention.

    Its constructor's parameters are settings: the model's, or else its own.
    """
    return mixers.register(name, title, revision)


def attention(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register a PyTorch module that changes one step of the decoder's attention.

    It has any of the methods `scale(x, index)`, `decay(x)`, `bias(queries, keys)` and `weights(scores)`.
    Its constructor's parameters are settings: the model's, or else its own.
    """
    return attention_variants.register(name, title, revision)


def intervention(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register a class, with `edit(states, site)`, that changes a model's states while it decodes.

    It may have `fit(states, steps)`, which is first given the states on training examples. Its constructor's
    parameters are settings: the model's, or else its own.
    """
    register = interventions.register(name, title, revision)

    def decorate(define: Any) -> Any:
        if not isinstance(define, type) or not hasattr(define, "edit"):
            raise EoslabError(f"The intervention {name!r} should be a class with `edit(self, states, site)`.")
        return register(define)

    return decorate


def loss(name: str, *, title: str | None = None, revision: int = 1) -> Decorator:
    """Register `function(logits, labels, tokens)`, which returns a loss for each of the scored `Tokens`."""
    return losses.register(name, title, revision)


def experiment(name: str, *, title: str, **traits: Any) -> Decorator:
    """Register a paper's experiment: a class of settings, which becomes a section of the config."""
    return experiments.register(name, title, 1, **traits)


def analysis(
    name: str,
    *,
    reads: Literal["outputs", "states"],
    reference_condition: str | None = None,
    metric_titles: Mapping[str, str] = {},
) -> Decorator:
    """Register a paper's analysis. `evaluate/score/analyses.py` says what each kind is given."""
    return analyses.register(
        name, None, 1, reads=reads, reference_condition=reference_condition, metric_titles=metric_titles
    )
