"""Link graphs for tests: stored in a crawl, or as plain arrays."""

import random

import networkx as nx
import numpy as np

from tests.support.pages import make_page, store_pages
from webmine.graph.arrays import LinkGraph
from webmine.store.ranks import ranks_by_id
from webmine.urls.normalize import url_id


def url(name):
    """Turn "a" into a page of site.example, and "other.example/a" into one of that host."""
    return f"http://{name}" if "/" in str(name) else f"http://site.example/{name}"


def page(name, *links, **values):
    return make_page(
        url(name),
        links=[link if isinstance(link, tuple) else url(link) for link in links],
        **values,
    )


def store_url(db, name, **values):
    db.urls.insert_one({"_id": url_id(url(name)), "url": url(name), **values})


def store_redirect(db, name, to):
    store_url(db, name, reason="redirect", status=301, redirect_to=url(to))


def random_graph(seed, nodes=60, most_links=5):
    """A third of the nodes have no out-links."""
    chance = random.Random(seed)
    graph = nx.empty_graph(nodes, nx.DiGraph)
    for source in range(nodes):
        if chance.random() > 1 / 3:
            targets = chance.sample(range(nodes), chance.randint(1, most_links))
            graph.add_edges_from((source, target) for target in targets if target != source)
    return graph


def store_graph(db, graph):
    """Return the graph with its nodes named by URL."""
    store_pages(db, [page(node, *graph[node], title=f"Page {node}") for node in graph])
    return nx.relabel_nodes(graph, url)


def link_graph(nodes, edges):
    sources, targets = np.array(list(edges), np.int64).reshape(-1, 2).T
    return LinkGraph.of([str(node) for node in range(nodes)], sources, targets)


def short_edges(graph):
    """Return an igraph graph's edges as "a>b"."""
    names = [short(name) for name in graph.vs["name"]]
    return sorted(f"{names[source]}>{names[target]}" for source, target in graph.get_edgelist())


def short(address):
    return address.removeprefix("http://").removeprefix("site.example/")


def rank_of(db, address):
    return next(iter(ranks_by_id(db, [url_id(address)]).values()), None)
