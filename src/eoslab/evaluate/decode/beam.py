"""Batched beam search."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from eoslab.core.part_inputs import Until
from eoslab.core.vocabulary import BOS, EOS, PAD, pad
from eoslab.engines.generator import Generator
from eoslab.evaluate.decode.endings import NEVER, biased, end_score, mask_special_tokens

ROWS = 256  # hypotheses decoded at once
_TOKENS = 2**14  # of a batch's sources, so that what is kept of them stays near the core
_SCORES = 2**24  # of one head's attention over a batch's sources


def batches(
    order: Sequence[int], sources: Sequence[Sequence[int]], rows: int, factor: int = 1
) -> Iterator[list[int]]:
    """Cut `order` into batches of at most `factor` times `rows` sources, and fewer where those are long."""
    batch: list[int] = []
    longest = 0
    for index in order:
        longest = max(longest, len(sources[index]))
        tokens = (len(batch) + 1) * longest
        if len(batch) == factor * rows or (
            batch and (tokens > factor * _TOKENS or tokens * longest > _SCORES)
        ):
            yield batch
            batch = []
            longest = len(sources[index])
        batch.append(index)
    if batch:
        yield batch


@torch.no_grad()
def search(
    model: Generator,
    sources: Sequence[Sequence[int]],
    limits: Sequence[int],
    *,
    until: Until = NEVER,
    beam: int = 1,
    length_penalty: float = 0.0,
    rows: int = ROWS,
) -> list[list[int]]:
    """Find the best output for each source, without its EOS.

    An output has exactly its limit of tokens, unless `until` ends it sooner. Hypotheses are ranked by log
    probability / length ** `length_penalty`.
    """
    order = sorted(range(len(sources)), key=lambda index: (len(sources[index]), limits[index]))
    outputs: dict[int, list[int]] = {}
    for batch in batches(order, sources, max(1, rows // beam)):
        model.start(pad([sources[index] for index in batch]))
        batch_limits = torch.tensor([limits[index] for index in batch])
        outputs |= _search_batch(model, np.array(batch), batch_limits, until, beam, length_penalty)
    return [outputs[index] for index in range(len(sources))]


def _search_batch(
    model: Generator,
    names: np.ndarray,
    limits: Tensor,
    until: Until,
    beam: int,
    length_penalty: float,
) -> dict[int, list[int]]:
    """Search one batch. Tensors are (sentences, hypotheses, ...). An ended hypothesis stays, padded."""
    history = torch.full((len(names), 1, 1), BOS)
    scores = torch.zeros(len(names), 1, dtype=torch.float64)
    lengths = torch.zeros(len(names), 1)
    ended = torch.zeros(len(names), 1, dtype=torch.bool)
    outputs = {}
    while len(names):
        count, width, position = history.shape
        logits, states = model.step(history[:, :, -1].flatten())
        steps = biased(until, logits).log_softmax(-1)
        ending = end_score(until, steps, states, position - 1, certain=0.0)
        mask_special_tokens(steps)[:, EOS] = ending
        # No hypothesis can place more than `beam` of its continuations.
        steps, tokens = (part.cpu().view(count, width, -1) for part in steps.topk(min(beam, steps.shape[1])))
        steps[ended] = -torch.inf
        tokens[ended] = PAD
        steps[..., 0][ended] = 0.0

        totals = scores[..., None] + steps
        lengths = lengths + ~ended
        ranked = (totals / lengths[..., None] ** length_penalty).flatten(1)
        chosen = ranked.sort(dim=1, descending=True, stable=True).indices[:, :beam]
        sentences = torch.arange(count)[:, None]
        parents = chosen // tokens.shape[2]
        scores = totals.flatten(1).gather(1, chosen)
        tokens = tokens.flatten(1).gather(1, chosen)
        history = torch.cat([history[sentences, parents], tokens[..., None]], 2)
        lengths = lengths[sentences, parents]
        ended = (tokens == EOS) | (tokens == PAD) | scores.isinf()

        going = ~ended.all(1) & (limits > position)
        for name, best in zip(names[~going.numpy()], history[~going, 0, 1:].tolist(), strict=True):
            outputs[int(name)] = [token for token in best if token not in (EOS, PAD)]
        names = names[going.numpy()]
        history, scores, lengths, ended, limits = (
            x[going] for x in (history, scores, lengths, ended, limits)
        )
        if len(names) and (beam > 1 or len(names) < count):
            model.select((sentences * width + parents)[going].flatten())
    return outputs
