"""The paper's two pictures as numbers."""

from collections.abc import Sequence

import numpy as np


class Plane:
    """The top two principal components. Importing scikit-learn would take longer than a job's own work."""

    def __init__(self, states: np.ndarray) -> None:
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(states, rowvar=False)))
        self._mean, self._axes = states.mean(axis=0), axes[:, :-3:-1]
        self._axes *= np.sign(np.take_along_axis(self._axes, abs(self._axes).argmax(axis=0)[None], axis=0))
        self.shares = variances[:-3:-1] / (variances.sum() or np.nan)  # of the variance

    def project(self, states: np.ndarray) -> np.ndarray:
        return (states - self._mean) @ self._axes


def length_manifold(
    states: np.ndarray, positions: np.ndarray, groups: np.ndarray, strings: np.ndarray
) -> tuple[float | None, float | None]:
    """R² of a linear map from state to position within groups, and the same with positions shuffled there.

    Each argument has one row a state. The map and the groups' means come from the even-numbered `strings`,
    and R² from the odd. So a state that tells only its group scores 0, however much the group tells.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    fit = strings % 2 == 0
    counts = np.bincount(groups[fit], minlength=groups.max() + 1)
    test = ~fit & (counts[groups] > 0)

    def centred(values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(counts), values.shape[1]))
        np.add.at(sums, groups[fit], values[fit])
        return values - (sums / np.maximum(counts, 1)[:, None])[groups]

    def explained(targets: np.ndarray) -> float | None:
        y = centred(targets[:, None])[:, 0]
        if not y[test].any():
            return None
        predicted = x[test] @ np.linalg.solve(
            x[fit].T @ x[fit] + np.eye(x.shape[1]), x[fit].T @ y[fit]
        )  # ridge
        return float(1 - np.sum((y[test] - predicted) ** 2) / np.sum(y[test] ** 2))

    x, shuffled = centred(states), np.empty_like(positions)
    at_random = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    shuffled[np.argsort(groups, kind="stable")] = positions[at_random]
    return explained(positions), explained(shuffled)


def attractor_motion(paths: Sequence[np.ndarray], prefers_eos: Sequence[np.ndarray]) -> float | None:
    """The mean step of the states (T, H) after EOS is first preferred, over their mean step before it."""
    ratios = []
    for states, preferred in zip(paths, prefers_eos, strict=True):
        first, steps = int(preferred.argmax()), np.linalg.norm(np.diff(states, axis=0), axis=1)
        if 0 < first < len(steps) and steps[:first].any():
            ratios.append(steps[first:].mean() / steps[:first].mean())
    return float(np.mean(ratios)) if ratios else None


def attractor_exit_rate(prefers_eos: Sequence[np.ndarray]) -> float | None:
    """Of the paths that go on after EOS is first preferred, the share that later prefer something else."""
    rests = [preferred[preferred.argmax() + 1 :] for preferred in prefers_eos if preferred[:-1].any()]
    return float(np.mean([not rest.all() for rest in rests])) if rests else None
