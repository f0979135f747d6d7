"""Scores a Dyck model, a chunk of strings at a time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from eoslab.data.dyck import PAD
from eoslab.files import Arrays, read_arrays
from eoslab.score.mechanisms import Plane, length_manifold
from eoslab.score.scores import Scores, rounded, tallied_profile
from eoslab.score.stacks import closing_accuracy, closing_counts, stack_names, stacks
from eoslab.specs import DOMAINS, DyckRun
from eoslab.train.dyck import apply_condition, engine
from eoslab.train.record import read_run

_CHUNK_TOKENS = 100_000
_SAMPLE_TOKENS = 100_000  # states that the probe, the manifold and PCA each see
_PLOTTED = 2000
Reader = Callable[[np.ndarray], np.ndarray]


class Sample(NamedTuple):
    """One row for each bracket of the first few strings."""

    states: np.ndarray
    strings: np.ndarray
    positions: np.ndarray
    stacks: np.ndarray


def _sample(read: Reader, strings: np.ndarray, types: int) -> Sample:
    strings = strings[: max(2, _SAMPLE_TOKENS // strings.shape[1])]
    real = strings < 2 * types
    names = [name for string in strings for name in stack_names(string, types)]
    rows, positions = np.nonzero(real)
    return Sample(read(strings)[real], rows, positions, np.array(names))


def score(output: Path, weights: Path, strings: Path) -> None:
    spec = DyckRun.model_validate(read_run(weights.parent)["spec"])
    arrays, parts = read_arrays(weights)[0], read_arrays(strings)[0]
    read, types = partial(engine(spec).hidden_states, arrays), spec.data.bracket_types
    training = _sample(read, parts.pop("train"), types)
    probe = LogisticRegression(max_iter=1000).fit(training.states, training.stacks == "")
    pca = Plane(training.states)

    scores = Scores()
    scores.details.update({"by_distance": {}, "training_lengths": list(spec.data.train_lengths)})
    scores.details["projection"] = {"variance": rounded(pca.shares)}
    scores.add("id", "pca_variance", pca.shares.sum())
    for domain in DOMAINS:
        tests = apply_condition(parts[domain], spec, testing=True)
        _score_strings(scores, domain, tests, read, arrays, probe)
        sample = _sample(read, tests, types)
        if domain == "id":
            real, control = length_manifold(sample.states, sample.positions, sample.stacks, sample.strings)
            scores.add(domain, "position_r2", real)
            scores.add(domain, "position_r2_shuffled", control)
        shown = np.random.default_rng(0).permutation(len(sample.states))[:_PLOTTED]
        points = pca.project(sample.states[shown])
        scores.details["projection"][domain] = {
            "x": rounded(points[:, 0], 2),
            "y": rounded(points[:, -1], 2),
            "position": sample.positions[shown].tolist(),
            "label": sample.stacks[shown].tolist(),
        }
    scores.write(output)


def _score_strings(
    scores: Scores, domain: str, strings: np.ndarray, read: Reader, weights: Arrays, probe: LogisticRegression
) -> None:
    types, steps = len(weights["output.bias"]) // 2, strings.shape[1]
    # One product gives the logits and the probe's decision.
    heads = np.vstack([weights["output.weight"], probe.coef_]).astype(np.float32)
    biases = np.append(weights["output.bias"], probe.intercept_).astype(np.float32)
    closing, eos, confusion = np.zeros((2, steps + 1), int), np.zeros((2, steps)), np.zeros(4, int)
    loss, predicted = 0.0, 0
    size = 16 * max(1, _CHUNK_TOKENS // steps // 16)
    for chunk in np.split(strings, range(size, len(strings), size)):
        states, stack, brackets = read(chunk), stacks(chunk, types), chunk < 2 * types
        outputs = (heads @ states.reshape(-1, states.shape[2]).T + biases[:, None]).reshape(-1, *chunk.shape)
        logits = outputs[:-1] - outputs[:-1].max(axis=0)
        probabilities = np.exp(logits)
        totals = probabilities.sum(axis=0)
        probabilities /= totals

        targets = chunk[:, 1:]
        right = np.take_along_axis(logits[:, :, :-1], np.minimum(targets, 2 * types)[None], axis=0)[0]
        loss += float((np.log(totals[:, :-1]) - right)[targets != PAD].sum(dtype=float))
        predicted += int(np.count_nonzero(targets != PAD))
        closing += closing_counts(probabilities, stack, types)
        empty = brackets & (stack.height == 0)
        confusion += np.bincount((2 * empty + (outputs[-1] > 0))[brackets], minlength=4)
        eos += (probabilities[-1] * empty).sum(axis=0), empty.sum(axis=0)

    table = confusion.reshape(2, 2)  # rows: the stack is not empty, or is; columns: what the probe says
    scores.add(domain, "closing_accuracy", closing_accuracy(closing))
    scores.add(domain, "perplexity", np.exp(loss / predicted))
    scores.add(domain, "probe_accuracy", table.trace() / table.sum())
    scores.add(domain, "probe_balanced_accuracy", np.mean(table.diagonal() / table.sum(axis=1)))
    scores.add(domain, "probe_baseline", table[0].sum() / table.sum())
    scores.details["by_distance"][domain] = tallied_profile(*closing)
    if domain == "ood":  # in about 200 bins
        width = 2 * max(1, steps // 400)
        binned = np.zeros_like(eos)
        binned[:, ::width] = np.add.reduceat(eos, range(0, steps, width), axis=1)
        scores.details["eos_probability"] = tallied_profile(*binned)
