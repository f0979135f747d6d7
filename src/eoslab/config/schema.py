"""Every config key. docs/config.md explains them; `scales/` has the defaults that vary by scale."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from eoslab import registry
from eoslab.errors import choices
from eoslab.specs import (
    Count,
    Fertility,
    Integer,
    Layout,
    NonNegative,
    Positive,
    Scoring,
    Seed,
    Share,
    Spec,
)

BUILT_IN = ("dyck", "scan", "translation")
SCALES = ("smoke", "quick", "paper")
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


def _registered(kind: registry.Registry[Any]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in kind:
            raise ValueError(f"there is no such {kind.kind}: {choices(name, list(kind))[:-1]}")
        return name

    return AfterValidator(check)


TaskName = Annotated[str, _registered(registry.tasks)]
ConditionName = Annotated[str, _registered(registry.conditions)]
StopName = Annotated[str, _registered(registry.stops)]
MetricName = Annotated[str, _registered(registry.metrics)]
# One value or several, in any order.
Some = Annotated[list[T], BeforeValidator(_listed), AfterValidator(_canonical)]
Cutoff = Annotated[int | float, BeforeValidator(_cutoff)]
Files = Annotated[list[str], BeforeValidator(_listed), Field(min_length=1, max_length=2)]
Plugins = Annotated[list[str], BeforeValidator(_listed)]


class Experiment(Spec):
    seeds: Some[Seed] | None = None
    conditions: Some[ConditionName] = ["eos", "no_eos"]
    adversary_weight: Positive = 0.1


class Dyck(Experiment):
    conditions: Some[ConditionName] = ["eos", "no_eos", "random_cutoff"]
    depths: Some[Count]
    bracket_types: Annotated[Count, Field(le=26)] = 2
    train_lengths: tuple[Count, Count] | None = None
    test_lengths: tuple[Count, Count] | None = None
    train_size: Count | None = None
    valid_size: Count = 400
    test_size: Count = 10_000
    model: dict[str, Any] = {}

    @model_validator(mode="after")
    def _lengths_exist(self) -> Self:
        for name in ("train_lengths", "test_lengths"):
            lengths = getattr(self, name)
            if lengths and lengths[0] + lengths[0] % 2 > lengths[1]:
                raise ValueError(f"{name} = {list(lengths)} should be a range that holds an even length")
        return self


class Seq2Seq(Experiment):
    cutoffs: Some[Cutoff] | None = None
    models: Some[str] = ["lstm", "transformer"]
    model_options: dict[str, dict[str, Any]] = {}
    stops: Some[StopName] = ["eos", "fertility", "oracle", "proportional"]
    beams: Some[Count] = [1]
    length_penalty: NonNegative = 0.0
    max_length: Count | None = None
    fertility: Fertility = Fertility()
    sample: Count | None = None
    held_out_share: Share = 0.05
    held_out_max: Count = 1100
    test_size: Count | None = None
    state_examples: Count = 500
    metric: MetricName = "exact_match"
    metrics: Annotated[list[MetricName], BeforeValidator(_listed)] = []
    oracle_window: Annotated[Integer, Field(ge=0)] = 7

    def scoring(self) -> Scoring:
        others = sorted(set(self.metrics) - {self.metric})
        return Scoring(metrics=(self.metric, *others), oracle_window=self.oracle_window)


class Scan(Seq2Seq):
    cutoffs: Some[Count]  # type: ignore[assignment]
    max_length: Count | None = 50


class FromFiles(Seq2Seq, Layout):
    name: str | None = None
    origin: str | None = None


class Translation(FromFiles):
    cutoffs: Some[Cutoff]
    corpus: Files = ["synthetic"]
    sample: Count | None = 500_000
    metric: MetricName = "bleu"


class Dataset(FromFiles):
    path: Files | None = None
    task: TaskName | None = None
    task_options: dict[str, Any] = {}
    test: Files | None = None
    models: Some[str] = ["lstm"]
    tokenizer: Literal["whitespace", "characters", "moses"] = "whitespace"
    languages: tuple[str, str] | None = None
    drop_final_punctuation: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.path) == bool(self.task):
            raise ValueError("give either the `path` of a corpus or a `task` that generates one")
        if self.path and self.task_options:
            raise ValueError("`task_options` needs a `task`")
        if not self.cutoffs and not self.test:
            raise ValueError("give `cutoffs`, such as [10] or the quantile [0.8], or a `test` file")
        if (self.tokenizer == "moses") != bool(self.languages):
            raise ValueError("`tokenizer: moses` and `languages`, such as [de, en], go together")
        return self


class Config(Spec):
    scale: Literal["smoke", "quick", "paper"] = "quick"
    seeds: Some[Seed]
    experiments: Some[str] | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    gpu_partition: str | None = None
    partial: bool = False
    plugins: Plugins = []
    dyck: Dyck
    scan: Scan
    translation: Translation
    datasets: dict[str, Dataset] = {}


class PluginsOnly(Spec):
    """Read first, since the rest of a config may name what its plug-ins register."""

    plugins: Plugins = []
