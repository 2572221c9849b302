"""One layer of latent Dirichlet allocation by variational updates (Blei, Ng and Jordan, 2003).

A document is a row of word counts and a topic is a row of word probabilities. Each token's
posterior over topics is proportional to ``weights[document, topic] * topics[topic, word]``, so
its sums over words and over documents are matrix products.
"""

from collections.abc import Iterator

import numpy as np

from topolens.features.codebook import learn_codebook
from topolens.types import Array, Progress, quiet

ALPHA_TOTAL = 50.0  # alpha is 50 / topics
BETA = 0.01
BATCH = 1000
LEARNING_RATE = 0.5


def infer(counts: Array, topics: Array, iterations: int, prior: Array | None = None) -> Array:
    """Return the expected tokens of each topic in each document (documents, topics).

    `prior` holds pseudo-counts of that same shape, which add to alpha.
    """
    weights = topic_weights(counts, topics, iterations, prior)
    return expected_tokens(counts, topics, weights)


def topic_weights(
    counts: Array, topics: Array, iterations: int, prior: Array | None = None
) -> Array:
    """The variational weights (documents, topics) that the last of `iterations` updates uses."""
    alpha = ALPHA_TOTAL / len(topics)
    if prior is None:
        weights = np.ones((len(counts), len(topics)), dtype=np.float32)
    else:
        weights = exp_digamma(prior + alpha)
    for _ in range(iterations - 1):
        gamma = expected_tokens(counts, topics, weights)
        gamma += alpha if prior is None else prior + alpha
        weights = exp_digamma(gamma)
    return weights


def expected_tokens(counts: Array, topics: Array, weights: Array) -> Array:
    tokens: Array = surprise(counts, topics, weights) @ topics.T
    tokens *= weights
    return tokens


def surprise(counts: Array, topics: Array, weights: Array) -> Array:
    """Observed over predicted counts (documents, words)."""
    predicted: Array = weights @ topics
    np.divide(counts, predicted, out=predicted)
    return predicted


def exp_digamma(gamma: Array) -> Array:
    """``exp(digamma(gamma))``, within 0.4% from 1 up and 4% below, many times faster."""
    shifted = gamma + 0.5
    shifted += 1 / 24 / shifted
    shifted *= np.exp(-1 / gamma)
    return shifted


def learn_topics(
    counts: Array, size: int, iterations: int, steps: int, seed: int, progress: Progress = quiet
) -> Array:
    """Learn `size` topics from documents `counts` by online variational EM."""
    topics = initial_topics(counts, size, seed)
    tokens = topics * (batch_tokens(counts) / size)
    for batch in batches(counts, steps, seed, progress):
        weights = topic_weights(batch, topics, iterations)
        tokens += LEARNING_RATE * (topics * (weights.T @ surprise(batch, topics, weights)) - tokens)
        topics = probabilities(tokens)
    return topics


def initial_topics(counts: Array, size: int, seed: int) -> Array:
    """Start each topic as a typical document: a k-means centre under Hellinger's distance."""
    totals = counts.sum(axis=1, keepdims=True)
    full = totals[:, 0] >= totals.mean() / 4
    centres = learn_codebook(np.sqrt(counts[full] / np.maximum(totals[full], 1)), size, seed)
    return probabilities(np.resize(centres, (size, counts.shape[1])) ** 2 * totals.mean())


def probabilities(tokens: Array) -> Array:
    """Each topic's posterior mean under the symmetric prior beta."""
    smoothed = tokens + BETA
    topics: Array = (smoothed / smoothed.sum(axis=1, keepdims=True)).astype(np.float32)
    return topics


def batches(counts: Array, steps: int, seed: int, progress: Progress) -> Iterator[Array]:
    random = np.random.default_rng(seed)
    for step in range(steps):
        progress("learning topics", step / steps)
        yield counts[random.permutation(len(counts))[:BATCH]]


def batch_tokens(counts: Array) -> float:
    return float(counts.sum(axis=1).mean()) * min(BATCH, len(counts))
