import csv
import gzip
import json
import re
from itertools import chain

import igraph
import networkx as nx
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.bvgraph import Bits, read_bvgraph
from tests.support.graphs import (
    link_graph,
    page,
    random_graph,
    short,
    store_graph,
    store_redirect,
    url,
)
from tests.support.pages import store_pages
from webmine.errors import UsageError
from webmine.graph import export_graph, load_graph, rank, spill
from webmine.graph.exports import FORMATS
from webmine.graph.exports.bvgraph import records, write_bvgraph
from webmine.store.ranks import SCORES


def read_graphml(path):
    graph = nx.read_graphml(path)
    assert all(re.fullmatch(r"[\w.:-]+", node) for node in graph), "an id must be an NMTOKEN"
    return nx.relabel_nodes(graph, dict(graph.nodes(data="name")))


def read_back(kind, paths):
    """Return the names of the nodes (None if the format has none) and of the edges' ends."""
    if kind == "graphml":
        graph = read_graphml(paths[0])
        return list(graph), list(graph.edges)
    if kind == "parquet":
        nodes, edges = (pq.read_table(path).to_pydict() for path in paths)
        name = dict(zip(nodes["id"], nodes["name"], strict=True)).get
        return sorted(nodes["name"]), list(
            zip(map(name, edges["source"]), map(name, edges["target"]), strict=True)
        )
    lines = [] if kind == "bvgraph" else paths[0].read_text().splitlines()
    if kind == "pairs":
        return None, [tuple(line.split("\t")) for line in lines]
    if kind == "csv":
        return None, [(row["source"], row["target"]) for row in csv.DictReader(lines)]
    names = paths[-1].read_text().splitlines()
    if kind == "arcs":
        return names, [tuple(names[int(end)] for end in line.split("\t")) for line in lines]
    if kind == "ascii":
        lists = [list(map(int, line.split())) for line in lines[1:]]
        assert int(lines[0]) == len(lists)
    else:
        lists = read_bvgraph(paths[0].with_suffix(""))
    return names, [(name, names[to]) for name, row in zip(names, lists, strict=True) for to in row]


def assert_exports_read_back(db, folder, **options):
    graph = load_graph(db, **options)
    names = graph.vs["name"]
    edges = sorted((names[source], names[target]) for source, target in graph.get_edgelist())
    for kind in FORMATS:
        done = export_graph(db, folder / kind, kind, **options)
        found_names, found_edges = read_back(kind, done.paths)
        assert found_names in (None, sorted(names)), kind
        assert sorted(found_edges) == edges, kind
        assert (done.nodes, done.edges) == (len(names), len(edges)), kind


def test_every_format_reads_back_to_the_same_graph(db, tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "RECORDS_PER_PART", 40)
    store_graph(db, random_graph(5))
    store_redirect(db, "old", 3)
    store_pages(
        db,
        [
            page("other.example/?a=1&b=2,'3'", "old", 3, "never", "far.example/"),
            page("copy", 1, 2, "never", "other.example/?a=1&b=2,'3'", duplicate_of=url(0)),
        ],
    )
    assert_exports_read_back(db, tmp_path)
    assert len(list((tmp_path / "parquet" / "edges").iterdir())) > 3
    assert_exports_read_back(db, tmp_path, unfetched=True)
    assert_exports_read_back(db, tmp_path, fold=False)
    assert_exports_read_back(db, tmp_path, level="host", unfetched=True)


def test_empty_and_one_node_graphs_read_back(db, tmp_path):
    assert_exports_read_back(db, tmp_path)
    store_pages(db, [page("only")])
    assert_exports_read_back(db, tmp_path)


def test_graphml_has_titles_languages_and_ranks(db, config, tmp_path):
    store_pages(db, [page("a", "b", title='<b>"Größe" & \x01]]>', language="de"), page("b")])
    path = tmp_path / "site.graphml"
    export_graph(db, path)
    nodes = read_graphml(path).nodes
    assert nodes[url("a")]["title"] == nodes[url("a")]["label"] == '<b>"Größe" & \ufffd]]>'
    assert nodes[url("a")]["language"] == "de"
    assert nodes[url("b")]["label"] == url("b")
    assert nodes[url("b")]["pagerank"] == pytest.approx(1.85 / 2.85)
    assert igraph.Graph.Read_GraphML(str(path)).vs["in_degree"] == [0, 1]

    rank(db, config, damping=0.5)
    export_graph(db, path)
    assert read_graphml(path).nodes[url("b")]["pagerank"] == pytest.approx(0.6)
    export_graph(db, tmp_path / "site.parquet")
    rows = pq.read_table(tmp_path / "site.parquet" / "nodes").sort_by("name").to_pylist()
    assert (rows[0]["language"], rows[1]["pagerank"]) == ("de", pytest.approx(0.6))


def test_each_part_of_parquet_has_its_own_nodes_details(db, config, tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "RECORDS_PER_PART", 10)
    store_graph(db, random_graph(6))
    expected = {
        each.url: (f"Page {short(each.url)}", *each[1:]) for each in rank(db, config, top=0).top
    }
    store_pages(db, [page("late", "never", title="Late")])
    expected |= {url("late"): ("Late", *[None] * 4), url("never"): (None,) * 5}
    export_graph(db, tmp_path, "parquet", unfetched=True)
    nodes = pq.read_table(tmp_path / "nodes", columns=["name", "title", *SCORES]).to_pydict()
    assert {row[0]: row[1:] for row in zip(*nodes.values(), strict=True)} == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["edges", "nodes"]


@pytest.mark.parametrize(
    ("given_name", "kind", "written"),
    [
        ("site.graph", None, "site.graph site.offsets site.properties site.urls"),
        ("example.org", "ascii", "example.org.graph-txt example.org.urls"),
        ("edges.txt", "arcs", "edges.txt edges.urls"),
        (".", "arcs", "graph.arcs graph.urls"),
    ],
)
def test_file_names(db, tmp_path, given_name, kind, written):
    export_graph(db, tmp_path / given_name, kind)
    assert sorted(path.name for path in tmp_path.iterdir()) == written.split()


def test_a_graph_of_one_file_is_compressed_by_its_suffix(db, tmp_path):
    export_graph(db, tmp_path / "links.csv.gz")
    assert gzip.decompress((tmp_path / "links.csv.gz").read_bytes()).split() == [b"source,target"]


def test_wrong_targets_are_refused_and_nothing_is_lost(db, tmp_path):
    (tmp_path / "nodes").mkdir()
    (tmp_path / "nodes" / "thesis.txt").write_text("mine")
    for path, kind, message in [
        (tmp_path, "parquet", "not from an earlier export"),
        (tmp_path / "site.gexf", None, "suffix .gexf"),
        (tmp_path / "absent" / "site", "bvgraph", "Cannot write"),
        (tmp_path / "site", "dot", "no format 'dot'"),
    ]:
        with pytest.raises(UsageError, match=message):
            export_graph(db, path, kind)
    assert [path.name for path in tmp_path.rglob("*")] == ["nodes", "thesis.txt"]


def save_bvgraph(lists, base):
    edges = ((node, target) for node, row in enumerate(lists) for target in row)
    nodes = max([len(lists) - 1, *chain.from_iterable(lists)]) + 1
    graph = link_graph(nodes, edges)
    with (
        base.with_suffix(".graph").open("wb") as bits,
        base.with_suffix(".offsets").open("wb") as offsets,
        base.with_suffix(".properties").open("wb") as properties,
    ):
        write_bvgraph(graph, bits, offsets, properties)
    return list(graph.successors())


@given(lists=st.lists(st.sets(st.integers(0, 14) | st.integers(0, 700)), max_size=30))
@pytest.mark.slow
def test_any_graph_survives_bvgraph(lists, tmp_path):
    assert save_bvgraph(lists, tmp_path / "any") == read_bvgraph(tmp_path / "any")


@pytest.mark.slow
def test_the_decoder_reads_cnr_2000_and_the_writer_repeats_its_bits(shared_data, tmp_path):
    base = shared_data / "graphs" / "cnr-2000"
    lists = read_bvgraph(base)
    expected = json.loads((base.parent / "expected.jsonl").read_text())
    assert (len(lists), sum(map(len, lists))) == (expected["nodes"], expected["arcs"])
    published = base.with_suffix(".first_successors.jsonl").read_text().splitlines()
    assert lists[: len(published)] == [json.loads(line)["successors"] for line in published]

    ours = "".join(records(lists[:30_000]))
    assert ours == Bits(f"{base}.graph").bits[: len(ours)]
