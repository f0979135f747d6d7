"""The specs of what is done with a trained run."""

from typing import Annotated, Literal

from pydantic import Field

from eoslab.core.specs.base import Spec
from eoslab.core.specs.numbers import Count, Integer, NonNegative

BleuTokenizer = Literal["13a", "char", "intl", "ja-mecab", "ko-mecab", "none", "zh"]
DOMAINS = ("id", "ood")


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
    analyses: tuple[str, ...] = ()  # of the outputs


class Analysis(Spec):
    """An analysis of hidden states."""

    name: str
    examples: Count = 500  # of each domain
