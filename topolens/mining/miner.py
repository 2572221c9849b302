"""Find every frequent connected pattern in a set of graphs, within a budget."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from topolens.errors import InvalidInputError, LimitError
from topolens.mining.graphs import GraphSet, Pattern, starts_of
from topolens.mining.index import Index, build_index
from topolens.mining.search import Cost, Question, Task, search
from topolens.parallel import cores
from topolens.types import Array, Progress, quiet

LOCAL_TASKS = 64
EXECUTOR_TASKS = 16
"""Few, because each task carries the graphs to its worker."""
SEED_PARTS = 6
SHALLOW_EDGES = 3
"""Up to this size, extending the seed is much of the work, and each part would repeat it."""


@dataclass(frozen=True)
class Budget:
    """What one search may use. All four are counted, not timed, so every machine agrees.

    Attributes
    ----------
    patterns : patterns found
    graph_ids : supporting graphs stored, summed over the patterns; four bytes each
    steps : vertices and edges looked at; a core takes a few hundred million a second
    memory : bytes of embeddings that one thread holds at a time
    """

    patterns: int = 500_000
    graph_ids: int = 50_000_000
    steps: int = 2_000_000_000
    memory: int = 512 << 20

    def __post_init__(self) -> None:
        if min(astuple(self)) < 1:
            raise InvalidInputError(f"Every limit of a mining budget must be positive: {self}.")


DEFAULT_BUDGET = Budget()


@dataclass(frozen=True, eq=False)
class Mined:
    """The frequent patterns, each after the one that it extends.

    Attributes
    ----------
    tree : (P, 4) array
        Each pattern's last edge, as (edges before it, a, b, row of `kinds`).
    kinds : (K, 3) array
        Lower vertex label, edge label and higher vertex label.
    graph_starts : (P + 1,) array
    graph_ids : array
        The graphs that contain each pattern, ascending, end to end.
    narrowed : str or None
        Tells the user which limits were tightened to fit the budget. The result is complete
        within those limits.
    """

    tree: Array
    kinds: Array
    graph_starts: Array
    graph_ids: Array
    narrowed: str | None = None

    def __len__(self) -> int:
        return len(self.tree)

    @cached_property
    def supports(self) -> Array:
        """(P,) the number of graphs that contain each pattern."""
        return np.diff(self.graph_starts)

    def graphs(self, pattern: int) -> Array:
        """The graphs that contain the pattern with this number."""
        return self.graph_ids[self.graph_starts[pattern] : self.graph_starts[pattern + 1]]

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The patterns in canonical form."""
        kinds = self.kinds.tolist()
        patterns = []
        latest: dict[int, Pattern] = {}
        for depth, a, b, kind in zip(*self.tree.T.tolist(), strict=True):
            lower, label, higher = kinds[kind]
            parent = latest[depth - 1] if depth else Pattern((lower,))
            vertices = parent.vertices
            if a < b:
                vertices += (higher if vertices[a] == lower else lower,)
            latest[depth] = Pattern(vertices, (*parent.edges, (a, b, label)))
            patterns.append(latest[depth])
        return patterns


def mine(
    graphs: GraphSet,
    min_support: int | Array,
    *,
    classes: Array | None = None,
    seeds: Array | None = None,
    max_vertices: int | None = None,
    budget: Budget = DEFAULT_BUDGET,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress = quiet,
) -> Mined:
    """Find all connected patterns with at least one edge that occur in enough graphs.

    A pattern occurs in a graph that has it as a subgraph, induced or not. The result and its
    order depend on neither `threads` nor `executor`.

    Parameters
    ----------
    min_support : int or (C,) array
        How many graphs must contain a pattern. With `classes`, how many of some one class.
    classes : (G,) array, optional
        Each graph's class, from 0.
    seeds : (S, 3) array, optional
        Use only these edges, each (label of one end, label of the other, edge label).
    budget : Budget
        A search that passes it is cut to the largest number of edges that fits. If single edges
        do not fit either, the support rises until they do.
    threads : int, optional
        One per core by default.
    executor : Executor, optional
        Runs the search in place of the threads. Narrower searches, if needed, use the threads.

    Examples
    --------
    >>> path = Pattern((1, 2, 3), ((0, 1, 0), (1, 2, 0)))
    >>> mine(GraphSet.of([path, Pattern((2, 1), ((0, 1, 0),))]), 2).patterns
    [Pattern(vertices=(1, 2), edges=((0, 1, 0),))]
    """
    classes, counts = _checked_support(len(graphs), min_support, classes)
    for name, value in (("max_vertices", max_vertices), ("threads", threads)):
        if value is not None and value < 1:
            raise InvalidInputError(f"{name} must be at least 1, not {value}.")
    index = build_index(graphs, counts.min(), seeds)
    size = int(min(max_vertices or index.most_vertices, index.most_vertices))
    question = Question(classes, counts, size, min(index.most_edges, size * (size - 1) // 2))
    with ThreadPoolExecutor(min(threads or cores(), LOCAL_TASKS)) as pool:
        here = partial(_attempt, index, budget, progress, pool, LOCAL_TASKS)
        there = partial(_attempt, index, budget, progress, executor or pool, EXECUTOR_TASKS)
        mined = there(question) if executor else here(question)
        if mined is None:
            mined = _narrow(here, question, budget)
    progress("mining", 1.0)
    return mined


def _checked_support(
    graphs: int, min_support: int | Array, classes: Array | None
) -> tuple[Array, Array]:
    """Each graph's class and each class's count; without classes, all graphs form one."""
    counts = np.asarray(min_support)
    if not counts.size or not np.all(counts >= 1):
        raise InvalidInputError(
            f"The minimum support counts graphs and must be at least 1, not {min_support}."
        )
    if classes is None and counts.size > 1:
        raise InvalidInputError("A minimum support per class needs each graph's class.")
    classes = np.zeros(graphs, np.int64) if classes is None else np.array(classes, np.int64)
    if counts.ndim == 0:
        counts = np.full(classes.max(initial=0) + 1, counts)
    if classes.shape != (graphs,) or np.any((classes < 0) | (classes >= len(counts))):
        raise InvalidInputError(
            f"Each of the {graphs} graphs needs one class from 0 to {len(counts) - 1}."
        )
    return classes, np.ceil(np.minimum(counts.astype(float), graphs + 1)).astype(np.int64)


def _split(index: Index, question: Question, tasks: int) -> list[Task]:
    """Cut the kinds of seed edge into tasks with similar numbers of occurrences."""
    starts, split = index.seed_starts, []
    cuts = np.searchsorted(starts, np.linspace(0, starts[-1], tasks + 1))
    for first, last in pairwise(sorted(set(cuts.tolist()))):
        common = last - 1  # only the last kind of a range can exceed a task's share
        parts = min(int((starts[last] - starts[common]) * tasks // starts[-1]), SEED_PARTS)
        if parts < 2 or question.max_edges <= SHALLOW_EDGES:
            split.append(Task(first, last))
        else:
            split.append(Task(first, common))
            split += [Task(common, last, part, parts) for part in range(parts)]
    return split


def _attempt(
    index: Index,
    budget: Budget,
    progress: Progress,
    pool: Executor,
    tasks: int,
    question: Question,
) -> Mined | None:
    """The complete answer, or None if it costs more than the budget."""
    limit = Cost(*(int(min(value, 1 << 62)) for value in astuple(budget)))
    stop = np.zeros(1, np.uint8)
    split = _split(index, question, tasks) if question.max_edges else []
    futures = [pool.submit(_search, index, question, task, limit, stop) for task in split]
    try:
        spent = np.zeros(3, np.int64)
        for done, future in enumerate(as_completed(futures)):
            cost = future.result()[2]
            spent += cost[:3]
            if cost.memory > limit.memory or np.any(spent > limit[:3]):
                return None
            progress("mining", done / len(futures))
    finally:
        # Threads see this at once. Other processes end at the budget, and are not cancelled
        # because Dask logs an error for each cancelled task.
        stop[0] = 1
    nothing = np.empty(0, np.int32)
    tree = np.concatenate([nothing, *(future.result()[0] for future in futures)]).reshape(-1, 5)
    graph_ids = np.concatenate([nothing, *(future.result()[1] for future in futures)])
    return Mined(tree[:, :4], index.kinds, starts_of(tree[:, 4]), graph_ids)


def _search(
    index: Index, question: Question, task: Task, limit: Cost, stop: Array
) -> tuple[Array, Array, Cost]:
    """A plain function pickles by name, so a worker loads the kernel from its own cache."""
    result: tuple[Array, Array, Cost] = search(index, question, task, limit, stop)
    return result


def _narrow(attempt: Callable[[Question], Mined | None], asked: Question, budget: Budget) -> Mined:
    """Answer the widest question that fits: fewer edges first, then a higher support."""
    edges, mined = _last_fit(lambda n: attempt(asked._replace(max_edges=n)), asked.max_edges)
    limits = f"at most {edges} edges" if edges > 1 else "one edge"
    if mined is None:
        least, beyond = int(asked.min_support.min()), len(asked.classes) + 2

        def attempt_support(lowered: int) -> Mined | None:
            counts = -(-asked.min_support * (beyond - lowered) // least)
            return attempt(asked._replace(max_edges=1, min_support=counts))

        lowered, mined = _last_fit(attempt_support, beyond - least)
        limits += f" and a support of at least {beyond - lowered} instead of {least}"
        if len(asked.min_support) > 1:
            limits += " (raised in proportion for every class)"
    if mined is None:
        raise LimitError(f"{budget} is too small to read these graphs once. Raise its steps.")
    return replace(
        mined,
        narrowed=f"The full search would pass its budget ({budget.patterns:,} patterns, "
        f"{budget.graph_ids:,} supporting graphs, {budget.steps:,} steps or "
        f"{budget.memory / (1 << 20):,.4g} MiB a thread), so it was narrowed to patterns with "
        f"{limits}. All of those are listed. A higher minimum support leaves room for larger ones.",
    )


def _last_fit(attempt: Callable[[int], Mined | None], too_wide: int) -> tuple[int, Mined | None]:
    """The largest width from 1 that fits, and its answer: doubling from below, then bisecting."""
    fits, best = 0, None
    while fits + 1 < too_wide:
        width = min(max(2 * fits, 1), (fits + too_wide) // 2)
        if (mined := attempt(width)) is None:
            too_wide = width
        else:
            fits, best = width, mined
    return fits, best
