import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mining.oracle import answer, clique, holders, small_graphs, star
from topolens.errors import InvalidInputError, LimitError
from topolens.mining.canonical import canonical
from topolens.mining.graphs import GraphSet, Pattern
from topolens.mining.miner import Budget, mine

graph_lists = st.lists(small_graphs(), max_size=5)


class PicklingExecutor(ThreadPoolExecutor):
    """Hands each task a copy of its arguments, as a worker process would get."""

    def submit(self, function, *arguments):
        function, arguments = pickle.loads(pickle.dumps((function, arguments)))
        return super().submit(function, *arguments)


@pytest.fixture(scope="module")
def graphs():
    random = np.random.default_rng(0)
    pairs = [edge[:2] for edge in clique(8).edges]
    return GraphSet.of(
        Pattern(
            tuple(random.integers(0, 4, 8)),
            tuple((a, b, 0) for a, b in random.permutation(pairs)[:11]),
        )
        for _ in range(40)
    )


def listing(mined):
    return [(pattern, mined.graphs(i).tolist()) for i, pattern in enumerate(mined.patterns)]


@given(graph_lists, st.integers(1, 3), st.none() | st.integers(1, 5))
def test_the_miner_agrees_with_brute_force(graphs, support, max_vertices):
    mined = mine(GraphSet.of(graphs), support, max_vertices=max_vertices)
    assert answer(mined) == {
        (labels, edges): found
        for (labels, edges), found in holders(graphs).items()
        if len(found) >= support and len(labels) <= (max_vertices or 99)
    }
    assert mined.narrowed is None
    assert [canonical(pattern) for pattern in mined.patterns] == mined.patterns


@given(st.lists(st.tuples(small_graphs(5), st.integers(0, 2)), max_size=8), st.data())
def test_a_pattern_must_be_frequent_in_some_class(examples, data):
    graphs, classes = [graph for graph, _ in examples], np.array([c for _, c in examples], int)
    counts = np.array([data.draw(st.integers(1, 3)) for _ in range(3)])
    assert answer(mine(GraphSet.of(graphs), counts, classes=classes)) == {
        key: found
        for key, found in holders(graphs).items()
        if np.any(np.bincount(classes[found], minlength=3) >= counts)
    }


@given(graph_lists, st.lists(st.tuples(*map(st.sampled_from, ([0, 3], [0, 3, 5], [0, 7])))))
def test_only_seed_edges_are_used(graphs, seeds):
    allowed = {*seeds, *((b, a, label) for a, b, label in seeds)}
    assert answer(mine(GraphSet.of(graphs), 1, seeds=np.array(seeds, int).reshape(-1, 3))) == {
        (labels, edges): found
        for (labels, edges), found in holders(graphs).items()
        if all((labels[a], labels[b], label) in allowed for a, b, label in edges)
    }


def test_a_clique_holds_every_connected_graph():
    sizes = [len(pattern.vertices) for pattern in mine(GraphSet.of([clique(7)]), 1).patterns]
    assert np.bincount(sizes).tolist() == [0, 0, 1, 2, 6, 21, 112, 853]  # OEIS A001349


def test_graphs_and_patterns_can_be_large():
    path = Pattern(tuple(range(70)) * 5, tuple((v, v + 1, 0) for v in range(349) if v % 70 < 69))
    assert len(mine(GraphSet.of([path, path]), 2)) == 70 * 69 // 2


@pytest.mark.parametrize("budget", [Budget(), Budget(patterns=300), Budget(steps=200_000)])
def test_threads_and_executors_change_nothing(graphs, budget):
    alone = mine(graphs, 3, budget=budget, threads=1)
    with PicklingExecutor(2) as executor:
        others = [
            mine(graphs, 3, budget=budget, **how)
            for how in ({"threads": 5}, {"executor": executor})
        ]
    for other in others:
        assert (listing(other), other.narrowed) == (listing(alone), alone.narrowed)


@pytest.mark.parametrize(
    "budget", [Budget(patterns=300), Budget(graph_ids=2000), Budget(steps=200_000)]
)
def test_a_narrowed_search_is_complete_within_its_stated_limits(graphs, budget):
    mined = mine(graphs, 3, budget=budget)
    edges = max(len(pattern.edges) for pattern in mined.patterns)
    assert f"at most {edges} edges" in mined.narrowed
    assert listing(mined) == [row for row in listing(mine(graphs, 3)) if len(row[0].edges) <= edges]
    assert len(mined) <= budget.patterns
    assert len(mined.graph_ids) <= budget.graph_ids


def test_a_search_that_just_fits_is_not_narrowed(graphs):
    count = len(mine(graphs, 3))
    assert mine(graphs, 3, budget=Budget(patterns=count)).narrowed is None
    assert mine(graphs, 3, budget=Budget(patterns=count - 1)).narrowed


def test_the_support_rises_when_single_edges_do_not_fit(graphs):
    mined = mine(graphs, 3, budget=Budget(patterns=4))
    support = np.sort(mine(graphs, 3, max_vertices=2).supports)[-5] + 1
    assert f"one edge and a support of at least {support} instead of 3" in mined.narrowed
    assert listing(mined) == listing(mine(graphs, support, max_vertices=2))


@pytest.mark.parametrize(("graph", "edges"), [(clique(15), [1, 2, 3, 3, 3]), (star(200), [1, 2])])
def test_exploding_searches_stop_within_their_memory(graph, edges):
    mined = mine(GraphSet.of([graph]), 1, budget=Budget(memory=8 << 20))
    assert f"at most {edges[-1]} edges" in mined.narrowed
    assert sorted(len(pattern.edges) for pattern in mined.patterns) == edges


def test_a_budget_that_fits_nothing_is_an_error(graphs):
    with pytest.raises(LimitError, match="too small"):
        mine(graphs, 3, budget=Budget(steps=1))


def test_progress_is_reported_and_can_cancel(graphs):
    reports = []
    mine(graphs, 3, progress=lambda *report: reports.append(report))
    assert len(reports) > 2
    assert reports == sorted(reports)
    assert reports[-1] == ("mining", 1.0)

    def cancel(stage, done):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        mine(graphs, 3, progress=cancel)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"min_support": 0}, "at least 1"),
        ({"min_support": 0.5}, "counts graphs"),
        ({"min_support": np.array([1, 2])}, "each graph's class"),
        ({"min_support": np.array([1, 2]), "classes": np.full(40, 2)}, "from 0 to 1"),
        ({"min_support": 1, "classes": np.zeros(3)}, "40 graphs"),
        ({"min_support": 1, "max_vertices": 0}, "max_vertices"),
        ({"min_support": 1, "threads": 0}, "threads"),
    ],
)
def test_unusable_arguments_are_named(graphs, arguments, message):
    with pytest.raises(InvalidInputError, match=message):
        mine(graphs, **arguments)
