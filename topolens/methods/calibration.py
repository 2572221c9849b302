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


def fit_temperature(scores: Array, y: Array) -> tuple[float, float]:
    """Return the factor on `scores` (images, classes) with the least log loss, and that loss.

    The targets are smoothed by the rule of succession, as in Platt scaling, so that a few
    images that all came out right do not claim certainty.
    """
    count, classes = scores.shape
    doubt = 1 / (count + 2)
    targets = np.full(scores.shape, doubt / (classes - 1))
    targets[np.arange(count), y] = 1 - doubt
    targets *= balanced_weights(y)[:, None] / count
    spread = float(scores.std(axis=1).mean()) or 1.0

    def loss(log_factor: float) -> float:
        return -float((targets * log_softmax(scores * (np.exp(log_factor) / spread), axis=1)).sum())

    best = minimize_scalar(loss, bounds=(-5, 5), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x) / spread), float(best.fun)


def calibration_error(confidence: Array, correct: Array, bins: int = 15) -> float:
    """Expected calibration error over equal-width bins of confidence."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, confidence - correct)).sum() / len(confidence))
