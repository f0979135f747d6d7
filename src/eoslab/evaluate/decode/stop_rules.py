"""The stop rules: each is one way to end an output."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from eoslab.core import registry
from eoslab.core.errors import EoslabError
from eoslab.core.files import Arrays
from eoslab.core.part_inputs import Prompts, Until
from eoslab.core.progress import warn
from eoslab.data.examples import Example

if TYPE_CHECKING:
    from eoslab.evaluate.decode.trained import Trained

_PROBE_EXAMPLES = 3000


@registry.stop("eos", title="EOS", needs_eos=True)
def eos(prompts: Prompts) -> Until:
    """The model's own token."""
    return Until(eos=True)


@registry.stop("corrected_eos", title="Corrected", needs_eos=True, needs_eos_weight=True)
def corrected_eos(prompts: Prompts) -> Until:
    """The model's own token, with its odds divided by the `eos_weight` that the model was trained with."""
    if not prompts.eos_weight:
        raise EoslabError("corrected_eos cannot undo an eos_weight of 0, with which no model learns to stop.")
    return Until(eos=True, eos_bias=-math.log(prompts.eos_weight))


@registry.stop("oracle", title="Oracle", oracle=True, window=True)
def oracle(prompts: Prompts) -> Sequence[int]:
    """The reference's length."""
    assert prompts.gold_lengths is not None
    return prompts.gold_lengths


@registry.stop("fertility", title="Fertility", length_model=True)
def fertility(prompts: Prompts) -> np.ndarray:
    """The length that a small model predicts from the source."""
    from eoslab.models.fertility.network import predicted_lengths, rivals_disagree

    assert prompts.fitted
    lengths = predicted_lengths(*prompts.fitted, prompts.sources)
    if disputed := rivals_disagree(*prompts.fitted, prompts.sources, lengths):
        warn(
            f"Length models that are all exact in training disagree on {disputed:,} of {len(lengths):,} "
            "sources. "
            "The training data does not settle those lengths, so `fertility` may get them wrong."
        )
    return np.nan_to_num(lengths).clip(min=0)


def _train_probe(trained: "Trained", training: list[Example]) -> Arrays:
    """A logistic regression on the frozen states along a sample of the training targets."""
    from eoslab.evaluate.probes import fit_probe

    rows = np.random.default_rng(trained.spec.seed).permutation(len(training))[:_PROBE_EXAMPLES]
    traces = trained.follow([training[row] for row in rows])
    states = np.concatenate([trace.states for trace in traces])
    complete = np.concatenate([np.arange(len(trace.states)) == len(trace.states) - 1 for trace in traces])
    fitted = fit_probe(states, complete)
    return {"weight": fitted[:-1], "bias": fitted[-1:]}


@registry.stop("probe", title="Probe", greedy_only=True, fit=_train_probe)
def probe(prompts: Prompts) -> Until:
    """A linear classifier that reads, from the decoder's state, whether everything has been said."""
    import torch

    assert prompts.fitted
    weight = torch.tensor(prompts.fitted[0]["weight"])
    bias = float(prompts.fitted[0]["bias"][0])
    return Until(state=lambda states: states @ weight.to(states.device) + bias > 0)


@registry.stop("proportional", title="Proportional")
def proportional(prompts: Prompts) -> np.ndarray:
    """The source's length, times the ratio of lengths in training."""
    return prompts.length_ratio * np.array([len(source) for source in prompts.sources])
