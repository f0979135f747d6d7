"""Greedy search. Its outputs can be cut afterwards, so one pass serves every stop rule."""

from collections.abc import Sequence

import numpy as np
import torch

from eoslab.core.part_inputs import Until
from eoslab.core.vocabulary import BOS, pad
from eoslab.engines.generator import Generator
from eoslab.evaluate.decode.beam import ROWS, batches
from eoslab.evaluate.decode.endings import biased, end_score, mask_special_tokens


def _unfinished_rows(unfinished: np.ndarray) -> np.ndarray:
    """The unfinished rows, ordered so that few cache rows move: the last ones fill the gaps."""
    count = unfinished.sum()
    rows = np.arange(count)
    rows[~unfinished[:count]] = count + np.flatnonzero(unfinished[count:])
    return rows


def _best(logits: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each row's highest logit, and its token. On a CPU, NumPy finds them several times sooner."""
    if logits.device.type != "cpu":
        best, tokens = logits.max(-1)
        return best.cpu().numpy(), tokens.cpu().numpy()
    scores = logits.numpy()
    chosen = scores.argmax(1)
    return scores[np.arange(len(scores)), chosen], chosen


@torch.no_grad()
def greedy(
    model: Generator,
    sources: Sequence[Sequence[int]],
    lengths: Sequence[int],
    endings: Sequence[Until] = (),
    limits: Sequence[int] | int = 0,
) -> tuple[list[list[int]], np.ndarray]:
    """Decode greedily. Returns the outputs, and the length (endings, sources) at which each ending cuts each.

    An output goes on until it has its `lengths` and every ending has cut it, at its `limits` if not before.
    """
    least = np.array(lengths)
    cuts = np.full((len(endings), len(sources)), limits)
    outputs: list[list[int]] = [[] for _ in sources]
    order = np.lexsort((cuts.max(axis=0, initial=0), least, np.array([len(source) for source in sources])))
    for rows in map(np.array, batches(order.tolist(), sources, ROWS, getattr(model, "batch_factor", 1))):
        position = 0
        batch = rows
        written = np.empty((len(rows), max(least[rows].max(), cuts[:, rows].max(initial=0), 1)), np.int64)
        places = np.arange(len(rows))  # of the unfinished rows, in `written`
        ends = np.zeros(len(rows), np.int64)
        model.start(pad([sources[row] for row in rows]))
        tokens = np.full(len(rows), BOS)
        while len(rows):
            logits, states = model.step(torch.from_numpy(tokens))
            end_scores = [
                end_score(until, biased(until, logits), states, position, torch.inf).cpu()
                for until in endings
            ]
            best, tokens = _best(mask_special_tokens(logits))
            for own, score in zip(cuts, end_scores, strict=True):
                ended = rows[score.numpy() > best]
                own[ended] = np.minimum(own[ended], position)
            written[places, position] = tokens
            position += 1
            ends[places] = position
            unfinished = position < np.maximum(least[rows], cuts[:, rows].max(axis=0, initial=0))
            if not unfinished.all():
                going = _unfinished_rows(unfinished)
                if len(going):
                    model.select(torch.tensor(going))
                rows, places, tokens = rows[going], places[going], tokens[going]
        for row, output, end in zip(batch, written, ends, strict=True):
            outputs[row] = output[:end].tolist()
    return outputs, cuts
