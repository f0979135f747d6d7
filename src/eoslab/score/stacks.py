"""What is on the stack after each symbol of a Dyck string, and the closing accuracy that follows."""

from typing import NamedTuple

import numpy as np

from eoslab.kernels.stacks import follow


class Stacks(NamedTuple):
    """Each is (B, T), and means nothing past a string's last bracket."""

    height: np.ndarray
    top: np.ndarray  # the kind of the innermost open bracket
    distance: np.ndarray  # from that bracket to the next symbol


def stacks(strings: np.ndarray, types: int) -> Stacks:
    found = Stacks(*(np.empty(strings.shape, kind) for kind in (np.int16, np.uint8, np.int32)))
    follow(strings, types, *found, np.zeros(strings.shape[1] + 1, np.int32))
    return found


def stack_names(string: np.ndarray, types: int) -> list[str]:
    """The whole stack after each bracket, a letter a kind, innermost last: `( [ ]` gives a, ab, a."""
    names = [""]
    for symbol in string[string < 2 * types].tolist():
        names.append(names[-1] + chr(ord("a") + symbol) if symbol < types else names[-1][:-1])
    return names[1:]


def closing_counts(probabilities: np.ndarray, stack: Stacks, types: int) -> np.ndarray:
    """Right answers and questions (2, T + 1) by distance. `probabilities` (V, B, T) look one step on."""
    asked, closers = stack.height > 0, probabilities[types : 2 * types]
    matching = np.take_along_axis(closers, stack.top[None], axis=0)[0]
    right, size = asked & (matching > 0.8 * closers.sum(axis=0)), asked.shape[1] + 1
    return np.stack([np.bincount(stack.distance[where], minlength=size) for where in (right, asked)])


def closing_accuracy(counts: np.ndarray) -> float:
    """The unweighted mean over distances."""
    right, asked = counts[:, counts[1] > 0]
    return float(np.mean(right / asked))
