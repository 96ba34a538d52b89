"""Rank a crawl's pages, see what links to the best one, and write the graph for Gephi.

python examples/link_graph.py [CRAWL]
"""

import sys

import webmine

try:
    crawl = webmine.open_crawl(*sys.argv[1:2])
except webmine.WebmineError as error:
    sys.exit(str(error))

ranking = crawl.rank(top=5)
print(f"{ranking.nodes} pages, {ranking.edges} links. The highest PageRank:")
for page in ranking.top:
    print(f"  {page.pagerank:.4f}  {page.url}")

for page in ranking.top[:1]:
    inlinks = crawl.inlinks(page.url)
    print(f"{inlinks.total} pages link to the first. Their anchor texts: {inlinks.anchors[:3]}")

print("Bow-tie:", crawl.graph_statistics()["bow_tie"])

# An igraph.Graph, so all of igraph's algorithms apply.
graph = crawl.graph()
crossing = [
    edge for edge in graph.es if edge.source_vertex["language"] != edge.target_vertex["language"]
]
print(f"{len(crossing)} links lead to another language. Reciprocity: {graph.reciprocity():.2f}")

print("Wrote", *crawl.export_graph(f"{crawl.name}.graphml").paths)
