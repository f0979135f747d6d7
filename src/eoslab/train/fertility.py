"""Trains the length model of the `fertility` stop rule. It sees the training split and nothing else."""

import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from torch import nn

from eoslab.data.examples import stream
from eoslab.data.vocabulary import Vocabulary, pad
from eoslab.models.fertility import COUNTS, predict, total_counts
from eoslab.models.torch_learner import to_arrays
from eoslab.specs import FertilityRun
from eoslab.train.record import LengthModelLog, Recorder

_BATCH = 128
_RATES = {"window": 0.01, "product": 0.05}
_SHORT_SHARE = 0.85


def _fit(network: nn.Module, sources: list[list[int]], lengths: np.ndarray, steps: int, rate: float) -> None:
    optimizer = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 20, 1 - step / steps)
        rows = torch.randint(len(sources), (_BATCH,)).tolist()
        counts = total_counts(network, torch.tensor(pad([sources[row] for row in rows])))
        optimizer.zero_grad()
        nn.functional.smooth_l1_loss(counts, torch.tensor(lengths[rows]), beta=0.5).backward()
        optimizer.step()


def train(weights: Path, spec: FertilityRun, split: Path) -> None:
    """Fit candidates to the shorter examples, keep the one that best predicts the longest, and finish it."""
    recorder, started, model = Recorder(weights, spec), time.process_time(), spec.model
    examples = list(stream(split, "train"))
    seen = Counter(word for example in examples for word in example.source.split())
    # Words seen once stand in for the unknown words of later inputs.
    vocabulary = Vocabulary(sorted(word for word, count in seen.items() if count > 1))
    examples.sort(key=lambda example: example.length)
    sources = [vocabulary.encode(example.source.split()) for example in examples]
    lengths = np.array([example.length for example in examples], np.float32)
    short = int(np.searchsorted(lengths, np.quantile(lengths, _SHORT_SHARE, method="lower"), side="right"))
    if short == len(lengths):  # the longest length alone holds more than the share
        short = int(np.searchsorted(lengths, lengths[-1])) or short

    torch.manual_seed(spec.seed)
    candidates = []
    for counts in list(COUNTS if model.counts == "auto" else [model.counts]) * model.restarts:
        network = COUNTS[counts](len(vocabulary), model.window)
        _fit(network, sources[:short], lengths[:short], model.steps, _RATES[counts])
        longest = slice(short % len(lengths), None)
        error = float(np.abs(predict(network, sources[longest]) - lengths[longest]).mean())
        print(f"{counts}: mean error {error:.3f} tokens on the longest training examples", flush=True)
        candidates.append((error, counts, network))
    _, counts, network = min(candidates, key=lambda candidate: candidate[0])
    _fit(network, sources, lengths, model.steps, _RATES[counts] / 2)

    notes = {"source": vocabulary.words, "counts": counts, "window": model.window}
    log: LengthModelLog = {
        "counts": counts,
        "held_out_errors": [(name, error) for error, name, _ in candidates],
        "core_seconds": round(time.process_time() - started, 2),
    }
    recorder.finish(to_arrays(network), notes, log, "cpu")
