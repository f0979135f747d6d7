"""Immutable specifications: all the settings that decide a result, and none that do not.

Specs are stored with runs, and name their folders by the settings that differ from the defaults. So a field
added later needs a default that keeps the earlier behaviour, and no default here may ever change.
"""

import hashlib
import json
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny, model_validator

from eoslab import registry
from eoslab.files import Arrays

if TYPE_CHECKING:
    from torch import nn

    from eoslab.models.generator import Generator
    from eoslab.models.learner import Learner, Pairs


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Integer = Annotated[int, BeforeValidator(_not_boolean)]
Count = Annotated[Integer, Field(gt=0)]
Seed = Annotated[Integer, Field(ge=0, lt=2**32)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]

Column = Annotated[Count | str, Field(union_mode="left_to_right")]  # "2" is a number

Engine = Literal["fused", "torch"]
Format = Literal["tsv", "csv", "jsonl", "scan"]
DOMAINS = ("id", "ood")


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def settings(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def text(self) -> str:
        """The one JSON form of the spec."""
        return json.dumps(self.settings(), sort_keys=True, separators=(",", ":"))


def digest(value: object) -> str:
    """A short hash of a JSON value that ignores the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


class Training(Spec):
    """How a model is optimised. Every model has these settings."""

    batch_size: Count
    batch_unit: Literal["examples", "tokens"] = "examples"
    like_length: bool = False  # whether batches of examples are sorted, as batches of tokens always are
    optimizer: Literal["adam", "sgd"] = "adam"
    rate: Positive
    beta2: Share = 0.999
    epsilon: Positive = 1e-8
    clip: NonNegative = 0.0
    schedule: Literal["plateau", "one_cycle", "noam", "halving"] = "plateau"
    steps: Count | None = None
    warmup: Count = 8000
    patience: Count = 6
    min_rate: NonNegative = 1e-5

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.schedule != "plateau" and self.steps is None:
            raise ValueError(f"the {self.schedule} schedule needs `steps`")
        return self


class DyckModel(Training):
    """A one-layer LSTM language model whose embeddings are as wide as its state."""

    hidden: Count
    engine: Engine = "fused"

    @property
    def cpu_only(self) -> bool:
        return self.engine == "fused"


class Workload(NamedTuple):
    """What the cost forecast knows of a model, on one core."""

    weights: int  # that a source and a target token pass through, embeddings and output aside
    flops: float = 18e9
    step_seconds: float = 0.006
    start_seconds: float = 4


class Model(Training):
    """A sequence-to-sequence model's settings. A subclass adds its own, and supplies `network`.

    The other methods, which are internal, let eoslab's own models bring their engines.
    """

    registered_as: ClassVar[str]
    marks_source_end: ClassVar[bool] = False
    takes_adversary: ClassVar[bool] = True

    kind: str
    hidden: Count
    dropout: Share = 0.0
    reverse_source: bool = False
    source_markers: Annotated[Integer, Field(ge=0)] = 0  # tokens that a batch reckons beside each source
    vocabulary: Count = 50_000

    @model_validator(mode="before")
    @classmethod
    def _with_kind(cls, values: Any) -> Any:
        return {"kind": cls.registered_as} | values if isinstance(values, dict) else values

    def network(self, source_words: int, target_words: int) -> "nn.Module":
        """A module from `sources` (B, S) and `prefix` (B, T) to logits (B, T, V) and states (B, T, H)."""
        raise registry.models[self.kind].fault("needs a method `network(self, source_words, target_words)`")

    def learner(
        self, run: "Seq2SeqRun", sizes: tuple[int, int], longest: int, device: str
    ) -> "Learner[Pairs]":
        return import_module("eoslab.models.network").Learner(run, sizes, longest, device)

    def generator(self, sizes: tuple[int, int], weights: Arrays, device: str) -> "Generator":
        return import_module("eoslab.models.network").Generator(self, sizes, weights, device)

    def settled(self, adversary: bool, device: str) -> Self:
        """These settings, with an engine that covers the run."""
        return self

    @property
    def cpu_only(self) -> bool:
        return False

    def workload(self) -> Workload:
        return Workload(24 * self.hidden**2)

    def provide(self) -> None:
        """Fetch what the model needs. It is called before any job, as compute nodes may have no network."""


def _of_its_kind(values: Any) -> Any:
    if isinstance(values, dict):
        settings: Any = registry.models[str(values.get("kind"))].define
        return settings.model_validate(values)
    return values


class DyckData(Spec):
    depth: Count
    bracket_types: Annotated[Count, Field(le=100)]
    train_lengths: tuple[Count, Count]
    test_lengths: tuple[Count, Count]
    train_size: Count
    valid_size: Count
    test_size: Count
    seed: Seed


class Tokenizer(Spec):
    kind: Literal["whitespace", "characters", "moses"] = "whitespace"
    language: str | None = None


class Layout(Spec):
    """How to read a corpus file; what is left unset is detected."""

    format: Format | None = None
    columns: tuple[Column, Column] | None = None
    header: bool | None = None
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    encoding: str | None = None


class Corpus(Spec):
    """Tokenised pairs. Files are known by their checksums, so that a corpus can move."""

    source: str  # a task, or "file"
    options: dict[str, Any] = {}  # the task's
    checksums: tuple[str, ...] = ()
    test_checksums: tuple[str, ...] = ()
    layout: Layout = Layout()
    source_tokenizer: Tokenizer = Tokenizer()
    target_tokenizer: Tokenizer = Tokenizer()
    drop_final_punctuation: bool = False
    sample: Count | None = None


class Split(Spec):
    corpus: Corpus
    cutoff: int | float | None  # tokens, a quantile, or the longest training target
    held_out_share: Share = 0.05
    held_out_max: Count = 1100
    test_size: Count | None = None


class DyckRun(Spec):
    data: DyckData
    model: DyckModel
    condition: str
    adversary_weight: NonNegative = 0.0
    seed: Seed


class Seq2SeqRun(Spec):
    data: Split
    model: Annotated[SerializeAsAny[Model], BeforeValidator(_of_its_kind)]
    condition: str
    adversary_weight: NonNegative = 0.0
    seed: Seed


class Fertility(Spec):
    """The length model behind the `fertility` stop rule."""

    counts: Literal["auto", "window", "product"] = "auto"
    window: Count = 3
    steps: Count = 600
    restarts: Count = 2


class FertilityRun(Spec):
    data: Split
    model: Fertility
    seed: Seed


class Decoding(Spec):
    stops: tuple[str, ...]
    beam: Count = 1
    length_penalty: NonNegative = 0.0
    max_length: Count | None = None
    past_gold: int = 0  # tokens that the oracle runs on, for a metric that looks in a window


class Scoring(Spec):
    metrics: tuple[str, ...]  # the first is the one that tables lead with
    oracle_window: Annotated[Integer, Field(ge=0)] = 7


class Analysis(Spec):
    """How many examples of each domain have their hidden states examined."""

    examples: Count = 500
