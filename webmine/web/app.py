"""Builds the WSGI application: its routes, its security headers and its error pages."""

from __future__ import annotations

import logging

from flask import Flask, Response, jsonify, request
from werkzeug.exceptions import BadRequest, HTTPException, InternalServerError, ServiceUnavailable

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.store.database import database_errors
from webmine.web import admin, api, assets, monitoring, opensearch, pages
from webmine.web.params import SearchParams
from webmine.web.site import Site, current_site
from webmine.web.templating import POLICY, render

logger = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    # What a visitor searched for is no business of the sites in the results.
    "Referrer-Policy": "no-referrer",
    "X-DNS-Prefetch-Control": "off",
    # A cache in front of the site would go on showing a page that an editor has removed.
    "Cache-Control": "no-cache",
}


def create_app(config: Config | None = None) -> Flask:
    """Return the Flask application. Without *config*, settings come from the environment."""
    app = Flask(__name__, static_folder=None)
    app.extensions["webmine"] = Site(Config.load() if config is None else config)
    for module in (pages, monitoring, api, opensearch, admin, assets):
        app.register_blueprint(module.routes)
    app.before_request(_check_host)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _error_page)
    return app


def _check_host() -> None:
    if not current_site().answers_to(request.headers.get("Host", "")):
        raise BadRequest("This site does not answer to that name: set WEBMINE_SITE_URL.")


def _add_headers(response: Response) -> Response:
    own = set(response.headers.keys())
    response.headers.extend([each for each in _HEADERS.items() if each[0] not in own])
    # Under a proxy's path no crawler reads /robots.txt, not even the one that feeds this site.
    is_front_page = request.path == "/" and not request.args
    response.headers["X-Robots-Tag"] = "nofollow" if is_front_page else "noindex, nofollow"
    return response


def _error_page(error: Exception) -> Response:
    http_error = error if isinstance(error, HTTPException) else _as_http(error)
    if request.path.startswith("/api/"):
        response = jsonify(error=http_error.description)
    elif request.path.startswith("/opensearch"):
        response = Response(f"{http_error.description}\n", mimetype="text/plain")
    else:
        response = render("error.html", SearchParams.salvaged(), http_error=http_error)
    response.status_code = http_error.code or 500
    response.headers.extend(each for each in http_error.get_headers() if each[0] != "Content-Type")
    return response


def _as_http(error: Exception) -> HTTPException:
    try:
        with database_errors():
            raise error
    except UsageError as wrong:
        return BadRequest(str(wrong))
    except WebmineError as failure:
        logger.warning("%s", failure)
        # The cause may name servers and folders, which only the site's owner should see.
        private = current_site().shows_status
        return ServiceUnavailable(str(failure) if private else "Search is unavailable. Try later.")
    except Exception:
        logger.exception("%r failed", request.full_path)
        return InternalServerError("Something went wrong. The server's log has the cause.")
