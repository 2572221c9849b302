"""Class-balanced ridge regression on one-hot labels, with exact leave-one-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import strtri

from topolens.methods.calibration import balanced_weights
from topolens.types import Array

ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Linear:
    weights: Array  # (features, classes); each row adds up to zero
    bias: Array  # (classes,)

    def __call__(self, features: Array) -> Array:
        scores: Array = features @ self.weights + self.bias
        return scores


def fit_ridge(features: Array, y: Array, penalty: float) -> tuple[Linear, Array]:
    """Return the model and each image's scores from a fit without it. Overwrites `features`.

    The system solved is square in the images or the features, whichever are fewer, so time and
    memory grow linearly once the images outnumber the features. It has a constant feature,
    penalised like the others, since centring alone would leak each label into its own score.
    """
    root = np.sqrt(balanced_weights(y)).astype(np.float32)[:, None]
    targets = centred_targets(y) * root
    mean = (root[:, 0] ** 2 / len(y)) @ features
    features -= mean
    features *= root
    if len(y) <= features.shape[1]:
        dual, held_out = solve_dual(features @ features.T + root * root.T, targets, penalty)
        weights, constant = features.T @ dual, root[:, 0] @ dual
    else:
        weights, constant, held_out = _solve_primal(features, root, targets, penalty)
    return Linear(weights, constant - mean @ weights), held_out / root


def centred_targets(y: Array) -> Array:
    classes = int(y.max()) + 1
    targets: Array = np.eye(classes, dtype=np.float32)[y] - np.float32(1 / classes)
    return targets


def solve_dual(kernel: Array, targets: Array, penalty: float) -> tuple[Array, Array]:
    """Return the dual coefficients and the leave-one-out predictions. Overwrites `kernel`."""
    half = _inverse_root(kernel, penalty)
    dual = half @ (half.T @ targets)
    return dual, targets - dual / np.einsum("ij,ij->i", half, half)[:, None]


def _solve_primal(
    features: Array, root: Array, targets: Array, penalty: float
) -> tuple[Array, Array, Array]:
    """The constant feature, `root`, is orthogonal to the centred ones, so it is solved apart."""
    half = _inverse_root(features.T @ features, penalty)
    weights = half @ (half.T @ (features.T @ targets))
    constant = root[:, 0] @ targets / (len(root) + penalty)
    blocks = np.array_split(features, -(-len(features) // ROWS_AT_ONCE))
    leverage = np.concatenate([((block @ half) ** 2).sum(axis=1) for block in blocks])[:, None]
    leverage += root**2 / (len(root) + penalty)
    residuals = targets - features @ weights - root * constant
    return weights, constant, targets - residuals / (1 - leverage)


def _inverse_root(gram: Array, penalty: float) -> Array:
    """Return H with ``H @ H.T`` the inverse of the penalised `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    half: Array = strtri(cholesky(gram.T, overwrite_a=True, check_finite=False), overwrite_c=1)[0]
    return half
