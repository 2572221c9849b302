"""Turn scores into probabilities with one temperature, fitted on held-out scores."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from topolens.types import Array


def balanced_weights(y: Array) -> Array:
    """Weights of mean 1 that give every class the same total."""
    counts = np.bincount(y)
    weights: Array = len(y) / (np.count_nonzero(counts) * counts[y])
    return weights


def smoothed_targets(y: Array, classes: int) -> Array:
    """One-hot rows softened by the rule of succession, as in Platt scaling.

    A few images that all came out right must not claim certainty.
    """
    doubt = 1 / (len(y) + 2)
    targets = np.full((len(y), classes), doubt / (classes - 1))
    targets[np.arange(len(y)), y] = 1 - doubt
    return targets


def fit_temperature(scores: Array, y: Array) -> tuple[float, float]:
    """Return the factor on `scores` (images, classes) with the least log loss, and that loss."""
    targets = smoothed_targets(y, scores.shape[1]) * balanced_weights(y)[:, None] / len(y)
    spread = float(scores.std(axis=1).mean()) or 1.0

    def loss(log_factor: float) -> float:
        return -float((targets * log_softmax(scores * (np.exp(log_factor) / spread), axis=1)).sum())

    best = minimize_scalar(loss, bounds=(-5, 5), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x) / spread), float(best.fun)
