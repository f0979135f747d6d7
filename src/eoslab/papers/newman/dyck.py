"""The experiment on Dyck languages, with the paper's sizes."""

from collections.abc import Iterator, Mapping, Sized
from functools import partial
from itertools import product
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from eoslab.config.experiment import Experiment, variant_name
from eoslab.config.model_options import ModelOptions, Swept
from eoslab.config.recipes import training_settings
from eoslab.config.run import Label, Run
from eoslab.config.training_options import check_options
from eoslab.config.values import (
    ConditionName,
    Some,
)
from eoslab.core.errors import EoslabError
from eoslab.core.specs.dyck import DyckData, DyckModel, DyckRun
from eoslab.core.specs.numbers import Count, Depth, Length, Many

MAX_SYMBOLS = 2 * 10**10
_CONDITIONS = ["eos", "no_eos", "random_cutoff"]
CLAMPED = "clamped_lstm"
CURED = "light_eos_lstm"
_REMEDIES = {CLAMPED: {"weights_of": "lstm", "intervention": "clamp_counter"}, CURED: {"eos_weight": 0.1}}


def paper_dyck_data(depth: int, seed: int) -> DyckData:
    """Appendix A.1's formulas, which also serve depths that the paper did not try."""
    spread = depth * (depth - 2)
    shortest = 6 * spread + 40
    longest = 7 * spread + 60
    return DyckData(
        depth=depth,
        bracket_types=2,
        train_lengths=(shortest, longest),
        test_lengths=(950, 1050) if depth == 4 else (10 * shortest, 10 * longest),
        train_size=round(10 ** (min(depth, 8) / 2 + 2)),
        valid_size=400,
        test_size=10_000,
        seed=seed,
    )


def _paper_model(depth: int) -> dict[str, Any]:
    return {"hidden": 5 * depth, "batch_size": round(2 ** (min(depth, 8) / 2 + 2)), "rate": 0.01}


class DyckOptions(ModelOptions):
    """The Dyck models of one depth. All are laid over the experiment's `model`."""

    def __init__(self, settings: "Dyck", key: str, depth: int) -> None:
        inheriting = {
            name: own
            if {"preset", "weights_of", "init_from"} & own.keys()
            else own | {"preset": settings.model_name}
            for name, own in settings.model_options.items()
        }
        super().__init__(inheriting, key)
        self._first = {settings.model_name: _paper_model(depth) | settings.model}

    def packaged(self) -> dict[str, dict[str, Any]]:
        return self._first

    def family(self, values: Mapping[str, Any]) -> Any:
        return DyckModel

    def key(self, name: str) -> tuple[str, ...]:
        return super().key(name) if name in self._options else (self._place, "model")


class Dyck(Experiment):
    """Predict the next bracket of a balanced string, whose depth is at most m."""

    conditions: Some[ConditionName] = _CONDITIONS
    depths: Some[Depth]
    """The deepest nesting, which the paper calls m."""
    bracket_types: Annotated[Count, Field(le=26)] = 2
    """The kinds of bracket, which the paper calls k."""
    train_lengths: tuple[Length, Length] | None = None
    """The shortest and longest training string, if not the paper's."""
    test_lengths: tuple[Length, Length] | None = None
    """The shortest and longest of the long test strings, if not the paper's."""
    train_size: Many | None = None
    """The number of training strings, if not the paper's."""
    valid_size: Many = 400
    """The number of validation strings."""
    test_size: Many = 10_000
    """The number of test strings in each domain. Closing accuracy depends on it."""
    model: dict[str, Any] = {}
    """Changes to the paper's model: its `hidden`, its `engine` and the training settings."""
    model_name: Annotated[str, Field(min_length=1)] = "lstm"
    """What results call the model. Under another name, a changed one can be published beside the paper's."""
    models: Some[str] | None = None
    """Names in `model_options`, or `model_name`, which is the default."""
    model_options: dict[str, dict[str, Any]] = {}
    """Further models, each as changes to `model` or to its `preset`, `weights_of` or `init_from`."""
    remedies: bool = False
    """Whether to add two changes to the paper's +EOS model at m=4: a clamp on its counter cells, and a weight
    of 0.1 on EOS. They are left out if you change, sweep or choose the models."""

    @model_validator(mode="after")
    def _lengths_exist(self) -> Self:
        for name in ("train_lengths", "test_lengths"):
            lengths = getattr(self, name)
            if lengths and lengths[0] + lengths[0] % 2 > lengths[1]:
                raise ValueError(f"{name} = {list(lengths)} should be a range that holds an even length")
        if not 0 <= (self.learned or 0) <= 1:
            raise ValueError("`learned` lies outside the range of closing accuracy")
        return self

    @classmethod
    def publishes_states(cls, label: Label) -> bool:
        return label["recipe"] == "paper"

    def recipe(self, run: DyckRun) -> str:
        depth = run.data.depth
        if run.condition not in _CONDITIONS or training_settings(run.model) != training_settings(
            DyckModel(**_paper_model(depth))
        ):
            return "custom"
        data = run.data.model_dump()
        paper = paper_dyck_data(depth, run.seed).model_dump()
        changed = {key for key in data if data[key] != paper[key]}
        if not changed:
            return "paper" if depth in (4, 6, 8) else "custom"
        smaller = all(key.endswith("_size") and data[key] < paper[key] for key in changed)
        return "reduced" if smaller else "custom"

    def axes(self) -> list[Sized]:
        return [*super().axes(), self.depths, self.models or [self.model_name]]

    def runs(self, name: str, key: str, seeds: list[int]) -> Iterator[Run]:
        for depth in self.depths:
            options = DyckOptions(self, key, depth)
            for unlisted in self.model_options:  # so that a slip in one is not passed over
                options.model(unlisted, depth)
            for base in self.models or [self.model_name]:
                variants = self.variants(base, partial(options.model, base, depth)).values()
                for (_, swept), seed, condition in product(variants, seeds, self.conditions):
                    yield self._run(name, options, base, swept, self._data(depth, seed, key), condition)
        is_papers = self.model_name == "lstm" and not (self.model or self.models or self.sweep)
        if self.remedies and is_papers and 4 in self.depths and "eos" in self.conditions:
            changes = {
                "depths": [4],
                "conditions": ["eos"],
                "models": [*_REMEDIES],
                "model_options": _REMEDIES,
            }
            yield from self.model_copy(update=changes).runs(name, key, seeds)

    def _data(self, depth: int, seed: int, key: str) -> DyckData:
        changes = self.model_dump(include=set(DyckData.model_fields), exclude_none=True)
        data = paper_dyck_data(depth, seed).model_copy(update=changes)
        if data.symbols > MAX_SYMBOLS:
            raise EoslabError(f"{key} asks for {data.symbols:,} brackets. The limit is {MAX_SYMBOLS:,}.")
        return data

    def _run(
        self, name: str, options: DyckOptions, base: str, swept: Swept, data: DyckData, condition: str
    ) -> Run:
        model = options.model(base, data.depth, swept)
        check_options(model, self.conditions, data.train_lengths, ".".join(options.key(base)))
        for part in model.option("mix"):
            low, high = part.lengths
            if part.task or part.task_options or low + low % 2 > high:
                raise EoslabError(
                    f"{'.'.join(options.key(base))}.mix takes only `lengths`, which hold an even one, "
                    "and a `share`."
                )
        owner, trained_as = options.original(base, data.depth, swept) or (None, None)
        start = options.start(base, data.depth, swept)
        spec = DyckRun(
            data=data,
            model=model,
            condition=condition,
            adversary_weight=self.weight_of(condition),
            seed=data.seed,
            trained_as=trained_as,
        )
        run = Run(
            experiment=name,
            model=variant_name(base, swept),
            setting=data.depth,
            spec=spec,
            recipe="custom" if start else self.recipe(spec),
            data=name,
            metrics=("closing_accuracy",),
            learned=self.learned,
            sweep=swept,
            weights_of=owner and variant_name(owner.name, owner.swept),
        )
        if not start:
            return run
        earlier = self._run(name, options, start.name, start.swept, data, condition)
        options.check_start(base, model, earlier.spec.model)
        return run.after(earlier)
