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

Column = Annotated[Count | str, Field(union_mode="left_to_right")]  # "2" is a number

Schedule = Literal["plateau", "constant", "one_cycle", "noam", "halving"]
Engine = Literal["fused", "torch"]
Format = Literal["tsv", "csv", "bars", "jsonl", "json", "tmx", "scan"]
Side = Literal["source", "target"]
BleuTokenizer = Literal["13a", "char", "intl", "ja-mecab", "ko-mecab", "none", "zh"]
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

    batch_size: BatchSize
    """The size of a batch, in `batch_unit`s."""
    batch_unit: Literal["examples", "tokens"] = "examples"
    """What a batch is measured in. Tokens include padding."""
    like_length: bool = False
    """Whether a batch of examples holds examples of like length, as a batch of tokens always does."""
    optimizer: Literal["adam", "sgd"] = "adam"
    """The optimiser."""
    rate: Positive
    """The learning rate, or its peak or factor under a schedule."""
    beta2: Share = 0.999
    """Adam's second decay rate."""
    epsilon: Positive = 1e-8
    """Adam's ε."""
    clip: NonNegative = 0.0
    """The largest norm that a gradient may have, or 0 for any."""
    schedule: Schedule = "plateau"
    """`plateau` cuts the rate tenfold after each epoch that brings no gain, and keeps the best epoch.
    `halving` halves it from half way, at every tenth of the run. All but `plateau` keep the last weights."""
    steps: Many | None = None
    """The length of the run. Under `plateau` it is an optional limit."""
    warmup: Count = 8000
    """The steps over which `noam` raises the rate."""
    patience: Count = 6
    """`plateau` ends after this many epochs without a new best."""
    min_rate: NonNegative = 1e-5
    """`plateau` also ends under this rate."""

    @model_validator(mode="after")
    def _ends(self) -> Self:
        if self.schedule != "plateau" and self.steps is None:
            raise ValueError(f"the {self.schedule} schedule needs `steps`")
        return self


class DyckModel(Training):
    """A one-layer LSTM language model whose embeddings are as wide as its state."""

    hidden: Annotated[Count, Field(le=8192)]
    """The width of the embeddings and the state."""
    engine: Engine = "fused"
    """`fused` is eoslab's fast CPU code, and `torch` is stock PyTorch."""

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
    """The kind of model."""
    hidden: Width
    """The width of the state."""
    dropout: Share = 0.0
    """The share of units that are dropped in training."""
    reverse_source: bool = False
    """Whether the source is read backwards."""
    source_markers: Annotated[Integer, Field(ge=0)] = 0
    """Tokens that a batch of tokens reckons beside each source. OpenNMT 1.1.1 reckoned two."""
    vocabulary: Count = 50_000
    """How many of the commonest words are kept on each side."""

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

    def tokenizer(self) -> "Tokenizer | None":
        """The model's own, if it has one. Its whole vocabulary then serves both sides."""
        return None

    def versions(self) -> dict[str, str]:
        """What a run's record should say of the model's origin."""
        return {}

    def settled(self, adversary: bool, device: str) -> Self:
        """These settings, with an engine that covers the run."""
        return self

    @property
    def cpu_only(self) -> bool:
        return False

    @property
    def joins_cohorts(self) -> bool:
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

    @property
    def symbols(self) -> int:
        """At most, in all of its strings."""
        short = self.train_size + self.valid_size + self.test_size
        return short * self.train_lengths[1] + self.test_size * self.test_lengths[1]


class Hub(Spec):
    """A Hugging Face model."""

    name: str  # on the hub, or of a folder
    revision: str | None = None
    checksum: str | None = None  # of a folder's files


class Tokenizer(Spec):
    kind: Literal["whitespace", "characters", "moses", "pretrained"] = "whitespace"
    language: str | None = None
    hub: Hub | None = None


class Layout(Spec):
    """How to read a corpus file; what is left unset is detected."""

    format: Format | None = None
    """The file's format, if not the one detected."""
    columns: tuple[Column, Column] | None = None
    """The source's and the target's column, by name or counted from 1."""
    header: bool | None = None
    """Whether the first full row is a header."""
    delimiter: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """The character between cells."""
    encoding: str | None = None
    """The file's encoding, such as `cp1251`, if not the one detected."""


class Corpus(Spec):
    """Tokenised pairs. Files are known by their checksums, so that a corpus can move."""

    source: str  # a task, or "file"
    options: dict[str, Any] = {}  # the task's
    checksums: tuple[str, ...] = ()
    valid_checksums: tuple[str, ...] = ()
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
    length_of: Side = "target"

    @property
    def official(self) -> bool:
        """Whether the corpus came as training, validation and test files, which are kept as they are."""
        return bool(self.corpus.valid_checksums)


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

    counts: Literal["any", "auto", "linear", "stack", "recurrent", "window", "product"] = "auto"
    """The design. `any` chooses among `linear`, `stack` and `window`, and `auto` between `window` and
    `product`. The `paper` scale sets `any`, and so does `quick` except for translation."""
    window: Few = 3
    """How many tokens either side `window` and `product` look."""
    steps: Many = 600
    """The training steps of each candidate. A `stack` takes twice as many."""
    restarts: Few = 2
    """How many candidates of each design are tried."""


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
    bleu_tokenizer: BleuTokenizer | None = None
    language: str | None = None  # of the targets, where their tokeniser does not say


class Analysis(Spec):
    """How many examples of each domain have their hidden states examined."""

    examples: Count = 500
