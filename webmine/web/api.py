"""The JSON API. static/openapi.json describes it."""

from __future__ import annotations

import json
from importlib.metadata import version
from typing import Any

import orjson
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from webmine.store.inlinks import anchors_of, count_inlinks, inlinks
from webmine.urls.normalize import url_id
from webmine.web.assets import static_files
from webmine.web.monitoring import site_problems, statuses
from webmine.web.pages import requested_page
from webmine.web.params import MAX_LIMIT, SearchParams, flag, number
from webmine.web.site import current_site, split_names

routes = Blueprint("api", __name__, url_prefix="/api")

_MAX_SUGGESTIONS = 50


@routes.get("/search")
def search() -> Response:
    if "q" not in request.args and "query" not in request.args:
        raise BadRequest("Give the query as q, as in /api/search?q=library.")
    if explain := flag("explain"):
        current_site().require_tools()
    return _json(SearchParams.from_request().search(explain).as_json())


@routes.get("/suggest")
def suggest() -> Response:
    if "q" not in request.args:
        raise BadRequest("Give what has been typed as q, as in /api/suggest?q=libr.")
    text, limit = request.args["q"], number("limit", most=_MAX_SUGGESTIONS)
    suggester = current_site().suggester(split_names(request.args.getlist("crawl")))
    found = suggester.suggest(text, 8 if limit is None else limit)
    return _json({"query": text, "hits": [each._asdict() for each in found]})


@routes.get("/anchors")
def anchors() -> Response:
    current_site().require_tools()
    db, page = requested_page()
    page_id, limit = url_id(page.url), number("limit", most=MAX_LIMIT)
    offset = number("offset", most=10**9) or 0
    links = inlinks(db, page.url, 100 if limit is None else limit, offset)
    texts = anchors_of(db, [page_id]).get(page_id, [])
    return _json(
        {
            "url": page.url,
            "total": count_inlinks(db, page.url),
            "anchors": [{"text": text, "count": count} for text, count in texts],
            "inlinks": [link._asdict() for link in links],
        }
    )


@routes.get("/status")
def status() -> Response:
    """With ``check``, give only the verdict, also as the HTTP status, and on a public site too."""
    is_check = flag("check")
    crawls, problems = [] if is_check else statuses(), site_problems()
    shown = problems if current_site().shows_status else []
    response = _json({"ok": not problems, "problems": shown, "crawls": crawls})
    response.status_code = 503 if is_check and problems else 200
    response.cache_control.no_store = True
    return response


@routes.get("/openapi.json")
def description() -> Response:
    described = orjson.loads(static_files()["openapi.json"])
    described["info"]["version"] = version("webmine")
    return _json(described | {"servers": [{"url": current_site().absolute("api")}]})


@routes.after_request
def allow_origins(response: Response) -> Response:
    origins = [each.rstrip("/") for each in current_site().config["WEBMINE_SITE_ORIGINS"]]
    response.headers.add("Vary", "Origin")
    # The widget works on the crawled site's own pages with no setting.
    is_widget = request.endpoint == "api.suggest" and response.status_code == 200
    if request.origin and (
        "*" in origins
        or request.origin in origins
        or (is_widget and current_site().is_crawled_origin(request.origin))
    ):
        response.access_control_allow_origin = "*" if "*" in origins else request.origin
    return response


def _json(value: Any) -> Response:
    try:
        body = orjson.dumps(value)
    except orjson.JSONEncodeError:
        # It cannot escape a lone surrogate, which an anchor text or a path in a message may have.
        body = json.dumps(value, separators=(",", ":")).encode()
    return Response(body, mimetype="application/json")
