"""The probes' classifier."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_logistic(states: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The weights, then the bias, that scikit-learn's `LogisticRegression(max_iter=1000)` finds.

    Importing that would take a third of a Dyck model's scoring. As there, sums are in the states' precision.
    """
    count = len(states)
    kind = states.dtype

    def loss_and_gradient(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        weights = fitted[:-1].astype(kind)
        bias = fitted[-1].astype(kind)
        logits = (states @ weights + bias).astype(float)
        losses = np.logaddexp(0, np.where(labels, -logits, logits)).astype(kind)
        slopes = (expit(logits) - labels).astype(kind) / count
        loss = float(losses.sum() / count) + float(0.5 * (1 / count) * (weights @ weights))
        return loss, np.append(states.T @ slopes + (1 / count) * weights, slopes.sum())

    options = {"maxiter": 1000, "maxls": 50, "gtol": 1e-4, "ftol": 64 * np.finfo(float).eps}
    start = np.zeros(states.shape[1] + 1, kind)
    return minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options).x.astype(kind)
