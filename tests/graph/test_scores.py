import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.graphs import link_graph, random_graph
from webmine.graph import hits as hits_module
from webmine.graph.hits import NO_LINKS, NOT_CONVERGED, NOT_UNIQUE, hits
from webmine.graph.pagerank import pagerank


def arrays_of(graph):
    return link_graph(len(graph), graph.edges)


def close_to(scores):
    return pytest.approx([scores[node] for node in sorted(scores)], abs=1e-9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("damping", "favourites"), [(0.85, []), (0.5, [3, 7]), (0, [])])
def test_pagerank_agrees_with_networkx(seed, damping, favourites):
    graph = random_graph(seed, 300)
    jumps = dict.fromkeys(favourites, 1) or None
    expected = nx.pagerank(graph, damping, jumps, tol=1e-14, max_iter=1000)
    assert pagerank(arrays_of(graph), damping, favourites) == close_to(expected)


@pytest.mark.parametrize("seed", range(5))
def test_hits_agrees_with_networkx(seed):
    graph = random_graph(seed, 300)
    hubs, authorities = nx.hits(graph, max_iter=5000, tol=1e-14)
    found = hits(arrays_of(graph))
    assert found.hubs == close_to(hubs)
    assert found.authorities == close_to(authorities)
    assert found.warnings == []


def test_scores_are_the_same_to_the_last_bit_on_every_run():
    graph = arrays_of(random_graph(0, 5000))
    assert (
        len({pagerank(graph, 0.85).tobytes() + hits(graph).hubs.tobytes() for _ in range(4)}) == 1
    )


def test_two_equal_stars_share_the_scores_with_a_warning():
    found = hits(link_graph(8, [(1, 0), (2, 0), (3, 0), (5, 4), (6, 4), (7, 4)]))
    assert found.authorities == pytest.approx([1 / 2, 0, 0, 0] * 2)
    assert found.hubs == pytest.approx([0, 1 / 6, 1 / 6, 1 / 6] * 2)
    assert found.warnings == [NOT_UNIQUE]


def test_the_larger_of_two_stars_takes_all():
    edges = [(leaf, 0) for leaf in range(2, 1002)] + [(leaf, 1) for leaf in range(1002, 2001)]
    found = hits(link_graph(2001, edges))
    assert found.authorities[:2].tolist() == [1, 0]
    assert found.warnings == []


@pytest.mark.parametrize(("nodes", "warnings"), [(0, []), (1, []), (3, [NO_LINKS])])
def test_graphs_without_edges(nodes, warnings):
    graph = link_graph(nodes, [])
    found = hits(graph)
    assert found.hubs.tolist() == found.authorities.tolist() == [0] * nodes
    assert found.warnings == warnings
    assert pagerank(graph, 0.85) == pytest.approx([1 / nodes for _ in range(nodes)])


@given(
    st.sets(
        st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda e: e[0] != e[1]), min_size=1
    )
)
def test_hits_is_the_limit_of_kleinbergs_iteration(edges):
    links = np.zeros((12, 12))
    links[tuple(zip(*edges, strict=True))] = 1
    steps = links.T @ links
    second, first = np.linalg.eigvalsh(steps)[-2:]
    for _ in range(20):
        steps = steps @ steps / steps.max() ** 2
    limit = steps @ links.sum(axis=0)
    found = hits(link_graph(12, edges))
    assert found.authorities == pytest.approx(limit / limit.sum(), abs=1e-7)
    assert (found.warnings == [NOT_UNIQUE]) == (first - second < 1e-9)
    assert not np.signbit(found.authorities).any()


def test_hits_says_when_it_was_stopped_early(monkeypatch):
    monkeypatch.setattr(hits_module, "_RESTARTS", 1)
    found = hits(arrays_of(nx.path_graph(1001).to_directed()))
    assert NOT_CONVERGED in found.warnings
    assert found.authorities.sum() == pytest.approx(1)
