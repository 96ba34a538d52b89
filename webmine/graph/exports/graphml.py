"""GraphML. Gephi shows the attribute "label" on a node, and takes "weight" as an edge's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from webmine.graph.arrays import LinkGraph
from webmine.graph.attributes import Attributes
from webmine.graph.exports.text import write_lines

_TYPES = {"pagerank": "double", "hub": "double", "authority": "double", "in_degree": "int"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graphml(
    graph: LinkGraph, attributes: Attributes, file: BinaryIO, *, weighted: bool
) -> None:
    titles = attributes.get("title", graph.names)
    labels = [title or name for title, name in zip(titles, graph.names, strict=True)]
    write_lines(file, _lines(graph, {"name": graph.names, "label": labels, **attributes}, weighted))


def _lines(graph: LinkGraph, attributes: Attributes, weighted: bool) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for name in attributes:
        kind = _TYPES.get(name, "string")
        yield f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>'
    if weighted:
        yield '<key id="weight" for="edge" attr.name="weight" attr.type="double"/>'
    yield '<graph edgedefault="directed">'
    # The schema makes an id an NMTOKEN, which a URL is not.
    for node, values in enumerate(zip(*attributes.values(), strict=True)):
        yield f'<node id="n{node}">{"".join(map(_data, attributes, values))}</node>'
    for (source, target), weight in zip(graph.edges(), graph.weights, strict=True):
        end = f">{_data('weight', weight)}</edge>" if weighted else "/>"
        yield f'<edge source="n{source}" target="n{target}"{end}'
    yield "</graph>"
    yield "</graphml>"


def _data(key: str, value: Any) -> str:
    return "" if value is None or value == "" else f'<data key="{key}">{_text(str(value))}</data>'


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text), {'"': "&quot;", "\r": "&#13;"})
