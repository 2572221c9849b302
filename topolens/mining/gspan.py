"""Read and mine files in the gSpan text format.

``t # ID`` starts a graph, ``v ID LABEL`` adds a vertex and ``e ID ID LABEL`` an undirected edge.
Ids and labels are any whole numbers. ``t # -1`` may end the file, and ``#`` starts a comment.
"""

import gc
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from topolens.errors import InvalidInputError
from topolens.mining.graphs import GraphSet, Pattern, starts_of
from topolens.mining.miner import Mined, mine
from topolens.types import Array

BLANK, END, GRAPH, VERTEX, EDGE = range(5)
NUMBER = r"([+-]?[0-9]{1,100})"
FORMS = {
    "t": (GRAPH, re.compile(rf"t(?:\s*#\s*|\s+){NUMBER}(?:\s.*)?"), "t # ID"),
    "v": (VERTEX, re.compile(rf"v\s+{NUMBER}\s+{NUMBER}\s*(?:#.*)?"), "v ID LABEL"),
    "e": (EDGE, re.compile(rf"e\s+{NUMBER}\s+{NUMBER}\s+{NUMBER}\s*(?:#.*)?"), "e ID ID LABEL"),
}


@dataclass(frozen=True, eq=False)
class GspanGraphs(GraphSet):
    """The graphs of a file. Labels from 0 to 2**31 - 1 stay as they are; others are renumbered.

    Attributes
    ----------
    graph_names : the file's id for each graph
    label_names : the file's number for each vertex or edge label
    """

    graph_names: list[int]
    label_names: dict[int, int]


def read_gspan(path: Path | str) -> GspanGraphs:
    """Read a file, or raise `InvalidInputError` with the line at fault and the cause."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from error
    lines = data.decode(json.detect_encoding(data), "replace").splitlines()

    def fault(line: int, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{path}, line {line + 1} ({lines[line].strip()[:60]!r}): {cause}")

    def refuse(at: Array, cause: str) -> None:
        if len(at):
            raise fault(at.min(), cause)

    record, fields, numbers = _parse(lines, fault)
    heads, vertices, edges = (np.flatnonzero(record == kind) for kind in (GRAPH, VERTEX, EDGE))
    graph = np.cumsum(record == GRAPH) - 1
    refuse(np.flatnonzero((record > GRAPH) & (graph < 0)), "no 't # ID' line starts its graph.")
    refuse(
        np.flatnonzero((record > END) & np.logical_or.accumulate(record == END)),
        "this follows 't # -1', which ends the file. Remove that line to read on.",
    )
    if not len(heads):
        raise InvalidInputError(f"{path} holds no graphs. Each starts with a line like 't # 0'.")
    refuse(heads[_firsts(fields[0, heads]) != np.arange(len(heads))], "this graph id is taken.")

    keys = graph[vertices] * len(numbers) + fields[0, vertices]
    refuse(vertices[_firsts(keys) != np.arange(len(keys))], "this graph has that vertex already.")
    order = np.argsort(keys, kind="stable")
    wanted = graph[edges] * len(numbers) + fields[:2, edges]
    places = np.searchsorted(keys[order], wanted)
    missing = np.append(keys[order], -1)[places] != wanted
    refuse(edges[missing.any(axis=0)], "this graph has no 'v' line for one of the edge's ends.")
    a, b = order[places]
    refuse(edges[a == b], "an edge cannot join a vertex to itself.")
    first = _firsts(np.minimum(a, b) * len(vertices) + np.maximum(a, b))
    refuse(
        edges[fields[2, edges] != fields[2, edges[first]]],
        "an edge with another label joins these vertices already.",
    )
    once = first == np.arange(len(edges))
    edges = edges[once]

    vertex_labels, edge_labels = fields[1, vertices], fields[2, edges]
    used = np.flatnonzero(np.bincount(np.concatenate([vertex_labels, edge_labels])))
    names = [numbers[field] for field in used.tolist()]
    label = np.zeros(len(numbers), np.int64)
    label[used] = names if all(0 <= name < 1 << 31 for name in names) else range(len(names))
    vertex_starts = starts_of(np.bincount(graph[vertices], minlength=len(heads)))
    return GspanGraphs(
        label[vertex_labels],
        vertex_starts,
        np.column_stack([a[once], b[once]]) - vertex_starts[graph[edges], None],
        label[edge_labels],
        starts_of(np.bincount(graph[edges], minlength=len(heads))),
        [numbers[field] for field in fields[0, heads].tolist()],
        dict(zip(label[used].tolist(), names, strict=True)),
    )


def _parse(
    lines: list[str], fault: Callable[[int, str], InvalidInputError]
) -> tuple[Array, Array, list[int]]:
    """Each line's record type (L,) and fields (3, L), as positions in the file's sorted numbers.

    Most lines of a large file repeat, so each distinct line is parsed once.
    """
    distinct = {line: position for position, line in enumerate(dict.fromkeys(lines))}
    records, values = [], []
    for line in distinct:
        text = line.strip().lower()
        record, own = BLANK, []
        if text and text[0] != "#":
            if text[0] not in FORMS:
                raise fault(lines.index(line), "a line of a gSpan file starts with t, v or e.")
            record, form, example = FORMS[text[0]]
            if not (match := form.fullmatch(text)):
                raise fault(lines.index(line), f"expected '{example}', with whole numbers.")
            own = [int(field) for field in match.groups()]
        records.append(END if record == GRAPH and own == [-1] else record)
        values += [*own, 0, 0, 0][:3]
    numbers = sorted(set(values))
    position = {number: position for position, number in enumerate(numbers)}
    fields = np.array([position[value] for value in values], np.int64).reshape(-1, 3)
    rows = np.fromiter(map(distinct.__getitem__, lines), np.int64, len(lines))
    return np.array(records, np.int8)[rows], fields.T.take(rows, axis=1), numbers


def _firsts(keys: Array) -> Array:
    """For each key, the position where it first occurs."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def mine_file(
    path: Path | str, min_support: int, max_vertices: int | None = None, threads: int | None = None
) -> dict[str, Any]:
    """Mine a file and report the patterns with its own labels and graph ids, ready for JSON."""
    graphs = read_gspan(path)
    # Loading the kernels is not part of the time reported.
    mine(GraphSet.of([Pattern((0, 0), ((0, 1, 0),))]), 1, threads=threads)
    started = time.perf_counter()
    mined = mine(graphs, min_support, max_vertices=max_vertices, threads=threads)
    seconds = time.perf_counter() - started

    # The report is many small lists without cycles; collecting meanwhile would triple its time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        patterns = _report(graphs, mined)
    finally:
        if collecting:
            gc.enable()
    return {"seconds": seconds, "narrowed": mined.narrowed, "patterns": patterns}


def _report(graphs: GspanGraphs, mined: Mined) -> list[dict[str, Any]]:
    names = graphs.label_names
    supporters = np.array(graphs.graph_names, object)
    return [
        {
            "vertices": [names[label] for label in pattern.vertices],
            "edges": [[a, b, names[label]] for a, b, label in pattern.edges],
            "support": support,
            "graphs": supporters[mined.graphs(number)].tolist(),
        }
        for number, (pattern, support) in enumerate(
            zip(mined.patterns, mined.supports.tolist(), strict=True)
        )
    ]
