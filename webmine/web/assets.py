"""The static files, read as package data, and robots.txt."""

from __future__ import annotations

import mimetypes
from functools import cache
from importlib.resources import files

from flask import Blueprint, Response
from werkzeug.exceptions import NotFound

routes = Blueprint("assets", __name__)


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


@routes.get("/widget.js")
def widget() -> Response:
    """Other sites name this address, so it has no version, and is kept only for an hour."""
    response = static_file("widget.js")
    response.cache_control.max_age = 3600
    return response


@routes.get("/static/<name>")
def static_file(name: str) -> Response:
    if name not in static_files():
        raise NotFound
    response = Response(static_files()[name], mimetype=mimetypes.guess_type(name)[0])
    response.cache_control.max_age = 365 * 86400
    return response


@routes.get("/robots.txt")
def robots() -> Response:
    """Keep crawlers out: result pages are endless, and cached copies are others' pages."""
    return Response("User-agent: *\nAllow: /$\nDisallow: /\n", mimetype="text/plain")
