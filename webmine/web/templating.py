"""Templates and static files, both read as package data."""

from __future__ import annotations

import mimetypes
from collections import Counter
from functools import cache
from hashlib import blake2b
from importlib.resources import files
from typing import Any
from unicodedata import bidirectional

from flask import Blueprint, Response, request
from jinja2 import Environment
from markupsafe import Markup
from werkzeug.exceptions import NotFound

from webmine.report.templating import environment
from webmine.search.results import segments
from webmine.web.params import SearchParams, address
from webmine.web.site import current_site

NO_SCRIPTS = (
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'self'"
)
POLICY = f"{NO_SCRIPTS}; script-src 'self'; connect-src 'self'"

_DIRECTION_CHARACTERS = 5000
_ACRONYMS = {"pagerank": "PageRank", "hits": "HITS"}

assets = Blueprint("assets", __name__)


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


@cache
def static_files() -> dict[str, bytes]:
    folder = sorted((files("webmine.web") / "static").iterdir(), key=lambda file: file.name)
    found = {file.name: file.read_bytes() for file in folder if file.is_file()}
    theme = (files("webmine.report") / "templates" / "theme.css").read_bytes()
    suggest = found.pop("suggest.js")
    return found | {
        "site.css": theme + found["site.css"],
        "site.js": suggest + found["site.js"],
        "widget.js": b"(() => {\n%b%b})();\n" % (suggest, found["widget.js"]),
    }


@assets.get("/widget.js")
def widget() -> Response:
    """Other sites name this address, so it has no version, and is kept only for an hour."""
    response = static_file("widget.js")
    response.cache_control.max_age = 3600
    return response


@assets.get("/static/<name>")
def static_file(name: str) -> Response:
    if name not in static_files():
        raise NotFound
    response = Response(static_files()[name], mimetype=mimetypes.guess_type(name)[0])
    response.cache_control.max_age = 365 * 86400
    return response


@assets.get("/robots.txt")
def robots() -> Response:
    """Keep crawlers out: result pages are endless, and cached copies are others' pages."""
    return Response("User-agent: *\nAllow: /$\nDisallow: /\n", mimetype="text/plain")
