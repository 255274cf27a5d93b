"""The graph transition against the dense one with zeros."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import baum


def as_matrix(model, tmp_path):
    """The edges of a saved model, through its own file."""
    model.save(tmp_path / "graph.yaml")
    matrix = np.zeros((model.n_components,) * 2)
    for source, target, probability in baum.load(tmp_path / "graph.yaml").transition["edges"]:
        matrix[int(source), int(target)] = probability
    return matrix


@pytest.mark.parametrize("states", [3, 9, 40])
@pytest.mark.parametrize("end", [None, True])
def test_it_is_the_dense_matrix_with_zeros(rng, tmp_path, states, end):
    moves = rng.random((states, states)) * (rng.random((states, states)) < 2 / states)
    moves += np.eye(states) + np.roll(np.eye(states), 1, 1)
    moves *= (0.99 if end else 1) / moves.sum(1, keepdims=True)
    edges = [[int(i), int(j), moves[i, j]] for i, j in rng.permutation(np.argwhere(moves))]
    emission = {"type": "gaussian", "means": rng.normal(size=states), "variances": np.ones(states)}
    graph, dense = (
        baum.HMM(
            states,
            emission,
            start=np.full(states, 1 / states),
            end=end,
            transition={**block, "pseudocount": 0.5},
            trainer={"max_iterations": 3},
        )
        for block in ({"type": "graph", "edges": edges}, {"probabilities": moves})
    )
    lengths = [20_000, *rng.integers(1, 60, 50)]
    data = rng.normal(size=sum(lengths)), lengths
    assert_allclose(graph.predict_proba(*data), dense.predict_proba(*data), atol=1e-10)
    assert_allclose(graph.decode(*data)[1], dense.decode(*data)[1])
    assert_allclose(graph.fit(*data).aic(*data), dense.fit(*data).aic(*data), rtol=1e-12)
    assert_allclose(as_matrix(graph, tmp_path), dense.transmat_, rtol=1e-8)


@pytest.mark.parametrize(
    ("topology", "reach", "rows"),
    [
        ("left_to_right", 2, "1110 0111 0011 0001"),
        ("banded", 1, "1100 1110 0111 0011"),
        ("cyclic", 1, "1100 0110 0011 1001"),
    ],
)
def test_topologies(rng, tmp_path, topology, reach, rows):
    levels = np.tile(np.repeat([0, 3, 6, 9], 10), 30)
    transition = {"type": "graph", "topology": topology, "reach": reach, "pseudocount": 0.1}
    data = levels + rng.normal(0, 0.3, len(levels)), [40] * 30
    model = baum.HMM(4, "gaussian", transition=transition).fit(*data)
    assert (
        " ".join("".join(str(int(p > 0)) for p in row) for row in as_matrix(model, tmp_path))
        == rows
    )
    assert_allclose(model.means_[model.predict(*data), 0], levels, atol=0.2)


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([[0, 1], [0, 0]], "no edge leaves these states: 1"),
        ([[0, 1], [1, 2]], "no state '2'"),
        ([[0, 1], [1, 0], [0, 1]], "listed twice"),
        ([[0, 1, 0.5], [1, 0, 1]], "state '0' sums to 0.5"),
        ([[0, 1, 1], [1, 0]], "every edge is"),
    ],
)
def test_bad_edges_are_refused(edges, cause):
    with pytest.raises(baum.InputError, match=cause):
        baum.HMM(2, "gaussian", transition={"type": "graph", "edges": edges}).fit([1.0, 2, 3])


def test_unreachable_states_are_named(caplog):
    transition = {"type": "graph", "edges": [["a", "a"], ["b", "a"]]}
    baum.HMM(["a", "b"], "gaussian", start=[1, 0], transition=transition).fit([1.0, 2, 3])
    assert "no path reaches these states: b" in caplog.text


def test_a_graph_goes_to_graphviz_and_back(command, tmp_path):
    names = ['say "a"', "back\\", "é; -> {"]
    moves = np.array([[0.7, 0.3, 0], [0, 1 / 3, 2 / 3], [1, 0, 0]])
    settings = {"emission": {"type": "poisson", "rates": [1, 2, 3]}, "start": [1, 0, 0]}
    baum.HMM(names, transition={"probabilities": moves}, **settings).save("dense.yaml")
    (tmp_path / "chain.dot").write_text(command("chain", "dense.yaml", "--format", "dot"))
    back = baum.HMM(
        names, transition={"type": "graph", "graphviz": tmp_path / "chain.dot"}, **settings
    )
    assert np.array_equal(back.transmat_, moves)


def test_a_run_keeps_its_graphviz_edges_and_a_model_names_only_its_neighbours(command, tmp_path):
    (tmp_path / "chain.dot").write_text(
        "digraph { // a ring\n node [shape=box] a -> subgraph {a b}; b -> b -> a }"
    )
    (tmp_path / "config.yaml").write_text(
        "data: {train: configs/data/nile.csv, columns: [volume]}\n"
        "model: {states: [a, b], emission: gamma, transition: {type: graph, graphviz: chain.dot}}"
    )
    command("run", "config.yaml", "--out", "first")
    command("run", "first/config.yaml", "--out", "second")
    assert (tmp_path / "first/model.yaml").read_text() == (
        tmp_path / "second/model.yaml"
    ).read_text()
    (tmp_path / "first/far.yaml").write_text(
        "model: {states: 2, emission: gamma, transition: {type: graph, graphviz: ../chain.dot}}"
    )
    assert "must lie beside" in command("chain", "first/far.yaml", status=2)
    for text, cause in [
        ("graph { a -- b }", "digraph"),
        ("digraph { a -> }", "as a Graphviz graph"),
        ("digraph { a -> a [label=1]; b -> a }", "every edge"),
    ]:
        (tmp_path / "chain.dot").write_text(text)
        assert cause in command("run", "config.yaml", status=2)


def test_a_strict_graph_keeps_its_loops(tmp_path):
    (tmp_path / "s.dot").write_text(
        "Strict digraph { 0 -> 0 [label=0.9]; 0 -> 1 [label=0.1]; 1 -> 1 [label=1] }"
    )
    transition = {"type": "graph", "graphviz": "s.dot"}
    model = baum.HMM(2, {"type": "poisson", "rates": [1, 2]}, start=[1, 0], transition=transition)
    assert np.array_equal(model.transmat_, [[0.9, 0.1], [0, 1]])


@pytest.mark.parametrize("topology", ["left_to_right", "banded", "cyclic"])
def test_clusters_go_to_the_states_that_the_edges_suit(rng, topology):
    moves = {"left_to_right": [1] * 5, "cyclic": [1] * 60, "banded": [1] * 5 + [-1] * 5}[topology]
    visits = np.cumsum([0, *moves * (6 if topology == "banded" else 1)]) % 6
    means = 4.0 * rng.permutation(6)
    x = rng.normal(means[np.repeat(visits, rng.integers(10, 90, len(visits)))])
    model = baum.HMM(6, "gaussian", transition={"type": "graph", "topology": topology}).fit(x)
    assert np.abs(np.sort(model.means_.ravel()) - np.sort(means)).max() < 1.2
