"""Immutable specifications: all the settings that decide a result, and none that do not.

Specs are stored in run records. A field added later needs a default that keeps the earlier behaviour.
"""

import hashlib
import json
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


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

Condition = Literal["eos", "no_eos", "random_cutoff", "adversarial"]
Stop = Literal["eos", "oracle", "fertility", "proportional", "probe"]
Metric = Literal["exact_match", "bleu"]
Engine = Literal["fused", "torch"]
Format = Literal["tsv", "csv", "jsonl", "scan"]
DOMAINS = ("id", "ood")


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def digest(self) -> str:
        return digest(self.model_dump(mode="json"))


def digest(value: object) -> str:
    """A short hash of a JSON value that ignores the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


class Training(Spec):
    """How a model is optimised. Every model has these settings."""

    batch_size: Count
    batch_unit: Literal["examples", "tokens"] = "examples"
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


class Rnn(Training):
    """A recurrent encoder-decoder in PyTorch."""

    kind: Literal["rnn"] = "rnn"
    hidden: Count
    embedding: Count
    encoder_layers: Count = 2
    decoder_layers: Count = 1
    cell: Literal["lstm", "gru"] = "lstm"
    attention: bool = False
    reverse_source: bool = False
    dropout: Share = 0.0
    teacher_forcing: Annotated[float, Field(ge=0, le=1)] = 1.0
    vocabulary: Count = 50_000
    engine: Engine = "fused"

    @model_validator(mode="after")
    def _decoder_can_start(self) -> Self:
        if self.decoder_layers > self.encoder_layers:
            raise ValueError(
                f"decoder_layers ({self.decoder_layers}) must be at most encoder_layers "
                f"({self.encoder_layers}), whose states start them"
            )
        return self


class OpenNmt(Training):
    hidden: Count
    layers: Count = 2
    dropout: Share = 0.1
    label_smoothing: Share = 0.0
    accumulate: Count = 1
    normalization: Literal["tokens", "sents"] = "tokens"
    reverse_source: bool = False
    vocabulary: Count = 50_000


class OpenNmtRnn(OpenNmt):
    """OpenNMT's recurrent model, with global attention and input feeding."""

    kind: Literal["opennmt_rnn"] = "opennmt_rnn"
    embedding: Count
    cell: Literal["lstm", "gru"] = "lstm"
    bidirectional: bool = False
    initial_range: Positive = 0.1

    @model_validator(mode="after")
    def _directions_divide(self) -> Self:
        if self.bidirectional and self.hidden % 2:
            raise ValueError(f"hidden ({self.hidden}) must be even in a bidirectional model")
        return self


class Transformer(OpenNmt):
    kind: Literal["transformer"] = "transformer"
    heads: Count
    feed_forward: Count
    positions: Literal["sinusoidal", "relative", "rotary", "alibi", "none"] = "sinusoidal"
    relative_clip: Count = 16

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        if self.hidden % (2 * self.heads):
            raise ValueError(f"hidden ({self.hidden}) must be a multiple of twice the heads ({self.heads})")
        return self


Seq2SeqModel = Rnn | OpenNmtRnn | Transformer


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

    source: Literal["scan", "synthetic", "file"]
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
    condition: Condition
    adversary_weight: NonNegative = 0.0
    seed: Seed


class Seq2SeqRun(Spec):
    data: Split
    model: Annotated[Seq2SeqModel, Field(discriminator="kind")]
    condition: Condition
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
    stops: tuple[Stop, ...]
    beam: Count = 1
    length_penalty: NonNegative = 0.0
    max_length: Count | None = None


class Scoring(Spec):
    metric: Metric
    oracle_window: Annotated[Integer, Field(ge=0)] = 7


class Analysis(Spec):
    """How many examples of each domain have their hidden states examined."""

    examples: Count = 500
