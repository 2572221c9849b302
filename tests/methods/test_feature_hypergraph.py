from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score, mutual_info_score
from sklearn.model_selection import cross_val_score

from topolens.errors import InvalidInputError
from topolens.methods.feature_hypergraph import FeatureHypergraphClassifier
from topolens.methods.feature_hypergraph.entropy import discretise, shared_entropies
from topolens.methods.feature_hypergraph.hypergraph import Hypergraph, build_hypergraph, partition


def grouped_table(groups, rows=300, noise=0.5):
    """Columns that are noisy copies of their group's hidden value."""
    random = np.random.default_rng(0)
    hidden = random.normal(size=(rows, max(groups) + 1))
    return hidden[:, groups] + noise * random.normal(size=(rows, len(groups))), hidden


@pytest.mark.parametrize(
    ("features", "bits"),
    [((0,), 1), ((0, 1), 0), ((0, 3), 1), ((0, 3, 4), 1), ((0, 1, 2), -1), ((5,), 0)],
)
def test_shared_entropy_by_hand(features, bits):
    # Two fair bits, their exclusive or, a copy and the negation of the first, and a constant.
    codes = np.uint8(
        [[0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 0, 0], [0] * 4]
    )
    assert shared_entropies(codes, np.array([features]))[0] == pytest.approx(bits)


def test_two_features_share_their_mutual_information():
    codes = discretise(grouped_table([0, 0])[0], 4)
    assert np.bincount(codes[0]).tolist() == [75] * 4
    expected = mutual_info_score(*codes) / np.log(2)
    assert shared_entropies(codes, np.array([[0, 1]]))[0] == pytest.approx(expected)


def test_a_lopsided_flag_keeps_both_values():
    flag = np.arange(20) == 0
    codes = discretise(np.stack([flag, ~flag], axis=1).astype(float), 3)
    assert [len(set(row)) for row in codes] == [2, 2]


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_algorithm_1_agrees_with_brute_force(depth):
    codes = discretise(grouped_table([0, 1, 0, 0, 1, 0, 2, 0, 1, 3, 3])[0], 3)

    def subsets(items, largest):
        return [part for size in range(1, largest + 1) for part in combinations(items, size)]

    sets = subsets(range(11), depth)
    joint = {s: entropy(list(Counter(map(bytes, codes[list(s)].T)).values()), base=2) for s in sets}
    shared = {s: sum((-1) ** (len(p) - 1) * joint[p] for p in subsets(s, depth)) for s in sets}
    valid = [s for s in sets if all(shared[part] >= 0.15 for part in subsets(s, depth))]
    expected = {s: shared[s] for s in valid if not any(set(s) < set(other) for other in valid)}
    assert max(map(len, expected)) == depth
    assert build_hypergraph(codes, depth, 0.15, per_feature=50).edges == pytest.approx(expected)


def test_each_feature_keeps_its_heaviest_hyperedges():
    codes = discretise(grouped_table([0] * 8)[0], 3)
    every = build_hypergraph(codes, 2, 0.01, per_feature=50).edges
    expected = {max((e for e in every if feature in e), key=every.get) for feature in range(8)}
    assert set(build_hypergraph(codes, 2, 0.01, per_feature=1).edges) == expected


def test_adjacency_is_equation_6():
    incidence = np.array([[1, 0], [1, 0], [1, 1], [0, 1]])
    adjacency = Hypergraph(4, {(0, 1, 2): 0.5, (2, 3): 2.0}).adjacency()
    np.testing.assert_allclose(adjacency, incidence @ np.diag([0.5, 2]) @ incidence.T)


def test_partitions_are_the_planted_groups():
    groups = [0, 1, 2] * 5
    graph = build_hypergraph(discretise(grouped_table(groups)[0], 3), 3, 0.02, 10)
    assert adjusted_rand_score(groups, partition(graph.adjacency(), 3, 0)) == 1


def test_boosting_favours_the_partition_that_holds_the_label():
    table, hidden = grouped_table([0, 1, 2] * 4)
    details = (
        FeatureHypergraphClassifier(partitions=3, span=1).fit(table, hidden[:, 1] > 0).details_
    )
    best = max(details["partitions"], key=lambda each: each["weight"])
    assert best["features"] == [1, 4, 7, 10]
    assert best["weight"] > 0.6
    first = details["rounds"][0]
    accuracy = details["svms"][first["svm"]]["held_out_accuracy"]
    assert first["error"] == pytest.approx(1 - accuracy, abs=0.01)


def test_only_pairs_of_partitions_learn_an_interaction():
    table, hidden = grouped_table([0, 1, 2] * 4, rows=1000, noise=0.3)
    y = hidden[:, 0] * hidden[:, 2] > 0
    single, paired = (
        FeatureHypergraphClassifier(partitions=3, span=span).fit(table[:200], y[:200])
        for span in (1, 2)
    )
    assert single.score(table[200:], y[200:]) < 0.65 < 0.8 < paired.score(table[200:], y[200:])


def test_works_in_scikit_learn_on_a_table():
    model = FeatureHypergraphClassifier(partitions=3)
    assert cross_val_score(model, *load_wine(return_X_y=True), cv=3).mean() > 0.9


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([1.0], "a row of 2 numbers"),
        ([1.0, np.nan], "finite"),
        (["a", "b"], "only numbers"),
        ([0] * 2001, "2,000 columns"),
        (np.zeros((8, 8, 3), dtype=np.uint8), "a row of 2 numbers"),
    ],
)
def test_bad_rows_are_refused(row, message):
    model = FeatureHypergraphClassifier().fit([[0, 1], [0, 2], [5, 1], [6, 2]], list("aabb"))
    with pytest.raises(InvalidInputError, match=message):
        model.predict([row])
