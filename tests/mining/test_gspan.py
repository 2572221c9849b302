from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.mining.oracle import edge_set, small_graphs
from topolens.errors import InvalidInputError
from topolens.mining.gspan import mine_file, read_gspan

TEXT = "t # 4\nv 0 1\nv 1 2\ne 0 1 5\nt # 9\nv 0 2\nv 1 1\nv 2 1\ne 0 1 5\ne 1 2 5\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("gspan") / "graphs.txt"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def unpacked(graphs):
    """Each graph as its labels and set of edges, in the file's own labels."""
    names = graphs.label_names
    labels = [names[label] for label in graphs.vertex_labels]
    edges = [(a, b, names[x]) for (a, b), x in zip(graphs.edges, graphs.edge_labels, strict=True)]
    v, e = graphs.vertex_starts, graphs.edge_starts
    return [
        (tuple(labels[v[g] : v[g + 1]]), edge_set(edges[e[g] : e[g + 1]]))
        for g in range(len(graphs))
    ]


@given(
    st.lists(small_graphs(), min_size=1, max_size=4),
    st.lists(st.integers(), min_size=6, max_size=6, unique=True),
)
def test_round_trip_with_any_vertex_ids(save, graphs, ids):
    lines = []
    for number, graph in enumerate(graphs):
        lines.append(f"t # {number}")
        lines += [f"v {ids[vertex]} {label}" for vertex, label in enumerate(graph.vertices)]
        lines += [f"e {ids[a]} {ids[b]} {label}" for a, b, label in graph.edges]
    read = read_gspan(save("\n".join(lines)))
    assert unpacked(read) == [(graph.vertices, edge_set(graph.edges)) for graph in graphs]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.rstrip(),
        TEXT + "t # -1\n\n",
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " \n\n  "),
        TEXT.replace(" ", "\t"),
        TEXT.replace("t # 4", "t # 4 * 17"),
        TEXT.replace("t #", "t"),
        TEXT.upper(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("# Molécules\n" + TEXT).encode("cp1252"),
        TEXT + "e 2 1 5  # the other way\n",
    ],
)
def test_files_as_people_save_them(save, content):
    expected = unpacked(read_gspan(save(TEXT)))
    graphs = read_gspan(save(content))
    assert unpacked(graphs) == expected
    assert (graphs.graph_names, len(graphs.edges)) == ([4, 9], 3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no graphs"),
        ("v 0 1\n" + TEXT, "line 1 .*no 't # ID'"),
        (TEXT + "x 1 2", "line 11 .*t, v or e"),
        (TEXT + "v 3 C", "line 11 .*'v ID LABEL'"),
        (TEXT + "e 0 2", "line 11 .*'e ID ID LABEL'"),
        (TEXT + "v 2 1", "line 11 .*vertex already"),
        (TEXT + "e 0 7 5", "line 11 .*no 'v' line"),
        (TEXT + "e 1 1 5", "line 11 .*itself"),
        (TEXT + "e 1 0 6", "line 11 .*another label"),
        (TEXT + "t # 4", "line 11 .*id is taken"),
        (TEXT + "t # -1\nt # 10", "line 12 .*ends the file"),
    ],
)
def test_faults_name_the_line_and_the_cause(save, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read_gspan(save(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInputError, match=r"absent\.txt"):
        read_gspan(tmp_path / "absent.txt")


numbers = st.sampled_from(["0", "1", "2", "-1", "9" * 30])
records = st.one_of(
    st.builds("t # {}".format, numbers),
    st.builds("v {} {}".format, numbers, numbers),
    st.builds("e {} {} {}".format, numbers, numbers, numbers),
)


@given(st.binary() | st.text() | st.lists(records).map(lambda rest: "\n".join([TEXT, *rest])))
def test_any_content_is_mined_or_refused(save, content):
    with suppress(InvalidInputError):
        mine_file(save(content), 1, threads=1)


def test_the_report_uses_the_labels_and_ids_of_the_file(save):
    text = TEXT.replace(" 5\n", f" {10**30}\n").replace(" 2\n", " -2\n")
    report = mine_file(save(text), 2)
    assert report["narrowed"] is None
    assert report["patterns"] == [
        {"vertices": [-2, 1], "edges": [[0, 1, 10**30]], "support": 2, "graphs": [4, 9]}
    ]
