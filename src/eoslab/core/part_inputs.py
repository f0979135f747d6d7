"""What conditions, losses, stop rules, metrics and interventions are given, and may give back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eoslab.core.files import Arrays

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor


@dataclass(slots=True)
class Targets:
    """The N targets that a model is about to learn, which a condition may change."""

    tokens: "np.ndarray"  # (N, T) ids, padded
    lengths: "np.ndarray"  # (N) how many tokens of each are kept
    eos: "np.ndarray"  # (N) whether EOS follows them
    shortest: int  # the least length that the task has


@dataclass(frozen=True)
class Tokens:
    """What a loss may want to know of the N tokens that it scores."""

    eos: int  # the id of EOS
    positions: "Tensor"  # (N), in their targets
    states: "Tensor"  # (N, H)


@dataclass(frozen=True)
class Prompts:
    """The sources whose outputs a stop rule has to end, and what is known from training."""

    sources: list[list[str]]
    length_ratio: float  # target tokens for each source token
    longest: int  # target
    gold_lengths: Sequence[int] | None = None
    fitted: tuple[Arrays, Any] | None = None  # arrays and their notes
    eos_weight: float = 1.0  # in the training loss


@dataclass(frozen=True)
class Until:
    """End an output when the model says `eos`, or where `state`, given states (B, H), returns True (B).

    `eos_bias` is added to the logit of EOS.
    """

    eos: bool = False
    state: "Callable[[Tensor], Tensor] | None" = None
    eos_bias: float = 0.0


@dataclass(frozen=True)
class TestSet:
    """What a metric may want to know beyond tokens. It gets this if it has a parameter named `test`."""

    __test__ = False  # not a class for pytest to collect

    sources: list[list[str]]
    texts: list[str]  # the references as the corpus spelled them
    detokenize: Callable[[Sequence[str]], str]


@dataclass(frozen=True)
class Site:
    """Where and when an intervention is given a batch's states."""

    name: str  # such as `layer0`, `hidden0` or `cell0`
    step: int  # how many tokens have been written
    logits: "Tensor | None"  # (B, V) of the step before
    cache: "dict[Any, Tensor]"  # for what the intervention wants to remember, with a row for each example
