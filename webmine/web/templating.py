"""Renders the templates, which are read as package data."""

from __future__ import annotations

from collections import Counter
from functools import cache
from hashlib import blake2b
from typing import Any
from unicodedata import bidirectional

from flask import Response, request
from jinja2 import Environment
from markupsafe import Markup

from webmine.report.templating import environment
from webmine.search.results import segments
from webmine.web.assets import static_files
from webmine.web.params import SearchParams, address
from webmine.web.site import current_site

NO_SCRIPTS = (
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'self'"
)
POLICY = f"{NO_SCRIPTS}; script-src 'self'; connect-src 'self'"

_DIRECTION_CHARACTERS = 5000
_ACRONYMS = {"pagerank": "PageRank", "hits": "HITS"}


def render(template: str, params: SearchParams, **values: Any) -> Response:
    root = "../" * (request.path.count("/") - 1)
    common = {"site": current_site(), "params": params, "root": root}
    page = _templates().get_template(template).render(common | values)
    # A stored anchor text, or a path in a message, may have a lone surrogate.
    return Response(page.encode(errors="replace"))


def direction(text: str) -> str:
    """Return "rtl" if a third of the letters run so, since such text is full of Latin names.

    ``dir="auto"`` would follow the first letter.
    """
    kinds = Counter(map(bidirectional, text[:: len(text) // _DIRECTION_CHARACTERS + 1]))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] / 2 else "ltr"


def highlighted(text: str, highlights: list[tuple[int, int]], tag: str = "mark") -> Markup:
    marked = Markup(f"<{tag}>{{}}</{tag}>")
    pieces = segments(text, highlights)
    return Markup().join(marked.format(piece) if match else piece for piece, match in pieces)


@cache
def _templates() -> Environment:
    templates = environment("webmine.web")
    templates.filters["direction"] = direction
    templates.filters["highlighted"] = highlighted
    templates.filters["figure"] = lambda value: format(value, ",.0f" if value >= 1000 else ".4g")
    templates.filters["rank_name"] = lambda rank: _ACRONYMS.get(rank, rank.title())
    version = blake2b(b"".join(static_files().values()), digest_size=4).hexdigest()
    templates.globals.update(address=address, asset=lambda name: f"static/{name}?v={version}")
    return templates
