"""How a search ends an output, and which tokens it may write. Greedy search and beam search share these."""

import torch
from torch import Tensor

from eoslab.core.part_inputs import Until
from eoslab.core.vocabulary import BOS, EOS, PAD

NEVER = Until()  # for an output that runs to a given length


def biased(until: Until, logits: Tensor) -> Tensor:
    """The logits (B, V), with the rule's bias added to that of EOS."""
    if until.eos_bias:
        logits = logits.clone()
        logits[:, EOS] += until.eos_bias
    return logits


def end_score(until: Until, scores: Tensor, states: Tensor, written: int, certain: float) -> Tensor:
    """Each row's score for ending now, to set against its `scores` (B, V) for the next token.

    It is the model's own score for EOS if `until` heeds that, and `certain` where the rule's test of the
    `states` says to end. That test cannot end an output before a token has been `written`.
    """
    ending = scores[:, EOS].clone() if until.eos else torch.full_like(scores[:, EOS], -torch.inf)
    if until.state and written:
        ending[until.state(states)] = certain
    return ending


def mask_special_tokens(scores: Tensor) -> Tensor:
    """Rule out, in place, the tokens that are never part of an output."""
    for token in (PAD, BOS, EOS):
        scores[:, token] = -torch.inf
    return scores
