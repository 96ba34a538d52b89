"""OpenSearch: the description that browsers install, and results as RSS in Nutch's layout."""

from __future__ import annotations

import html
import re
from typing import Any

from flask import Blueprint, Response, request
from lxml import etree

from webmine.search.results import Hit
from webmine.web.params import SearchParams, address
from webmine.web.site import current_site
from webmine.web.templating import highlighted

routes = Blueprint("opensearch", __name__)

_CURRENT = "http://a9.com/-/spec/opensearch/1.1/"
_NUTCH = "http://www.nutch.org/opensearchrss/1.0/"
# Nutch's clients read the counts in the older namespace, and all others in the current one.
_NAMESPACES = {
    "opensearch": "http://a9.com/-/spec/opensearchrss/1.0/",
    "os": _CURRENT,
    "nutch": _NUTCH,
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ELEMENT_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")


@routes.get("/opensearch.xml")
def description() -> Response:
    site, params = current_site(), SearchParams.from_request()
    root = etree.Element(f"{{{_CURRENT}}}OpenSearchDescription", nsmap={None: _CURRENT})
    _add(root, _CURRENT, ShortName=site.title[:16], Description=f"Search {site.title}")
    _add(root, _CURRENT, InputEncoding="UTF-8", Image=site.absolute("static/icon.svg"))
    paging = "&offset={startIndex?}&limit={count?}"
    for kind, page, rest in (
        ("text/html", "search", ""),
        ("application/rss+xml", "opensearch", paging + "&lang={language?}"),
        ("application/json", "api/search", paging),
    ):
        start = site.absolute(address(page, crawl=params.crawl))
        template = f"{start}{'&' if params.crawl else '?'}q={{searchTerms}}{rest}"
        etree.SubElement(root, f"{{{_CURRENT}}}Url", type=kind, template=template, indexOffset="0")
    return _xml(root, "application/opensearchdescription+xml")


@routes.get("/opensearch")
def feed() -> Response:
    if "q" not in request.args and "query" not in request.args:
        return description()
    site, params = current_site(), SearchParams.from_request()
    results = params.search()
    root = etree.Element("rss", version="2.0", nsmap=_NAMESPACES)
    channel = etree.SubElement(root, "channel")
    about = " ".join([f"Search results for: {params.q}", *(note.text for note in results.notes)])
    # Feed readers take a description for HTML.
    _add(channel, title=f"{site.title}: {params.q}", description=html.escape(about, quote=False))
    _add(channel, link=site.absolute(params.link()))
    counts = {
        "totalResults": results.total,
        "startIndex": params.offset,
        "itemsPerPage": params.limit,
    }
    for prefix in ("opensearch", "os"):
        _add(channel, _NAMESPACES[prefix], **counts)
    _add(channel, _NUTCH, query=params.q)
    if next_page := params.next_link(results, "opensearch"):
        _add(channel, _NUTCH, nextPage=site.absolute(next_page))
    if any(hit.more_from_site for hit in results.hits):
        _add(channel, _NUTCH, showAllHits=site.absolute(params.link("opensearch", per_host=0)))
    for hit in results.hits:
        _add_item(etree.SubElement(channel, "item"), hit, params, results.searched or "")
    return _xml(root, "text/xml")


def _add_item(item: Any, hit: Hit, params: SearchParams, searched: str) -> None:
    absolute = current_site().absolute
    snippet = highlighted(hit.snippet, hit.highlights, "b")
    _add(
        item,
        title=hit.title or hit.url,
        description=snippet,
        link=hit.passage_url or hit.url,
        guid=hit.url,
    )
    _add(item, _NUTCH, site=hit.host)
    if not hit.noarchive:
        _add(item, _NUTCH, cache=absolute(params.hit_link("cached", hit, searched=searched)))
    if current_site().shows_tools:
        _add(item, _NUTCH, explain=absolute(params.hit_link("explain", hit)))
    if hit.more_from_site:
        more = params.link("opensearch", q=hit.more_from_site, per_host=0)
        _add(item, _NUTCH, moreFromSite=absolute(more))
    _add(item, _NUTCH, score=hit.score, lang=hit.language, type=hit.type)
    if hit.date:
        _add(item, _NUTCH, date=hit.date.isoformat())
    for name, values in hit.fields.items():
        for value in values if _ELEMENT_NAME.fullmatch(name) else ():
            _add(item, _NUTCH, **{name: value})


def _add(parent: Any, namespace: str | None = None, /, **children: object) -> None:
    for name, value in children.items():
        child = etree.SubElement(parent, etree.QName(namespace, name))
        child.text = _NOT_IN_XML.sub("\ufffd", str(value))


def _xml(root: Any, kind: str) -> Response:
    body = etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    return Response(body, mimetype=kind)
