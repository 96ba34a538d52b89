"""The owner's pages: each crawl's live progress, and its report."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple

from flask import Blueprint, Response
from markupsafe import escape
from werkzeug.exceptions import NotFound

from webmine.errors import WebmineError
from webmine.search.backends import open_engine
from webmine.store.database import CrawlDb, database_errors
from webmine.store.health import problems, watch_state
from webmine.store.index_state import is_indexed
from webmine.store.jobs import current_job
from webmine.store.ranks import ranked_at
from webmine.store.stats import crawl_status, estimate_pages
from webmine.store.workers import live_workers
from webmine.web.params import SearchParams, parameter
from webmine.web.site import Site, current_site, split_names
from webmine.web.templating import render

routes = Blueprint("monitoring", __name__)

_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_REPORTS_KEPT = 8
# A kept report links to these pages. Each visitor's query and crawls are added as it is sent.
_WAYS_BACK = ("search", "status")
# An answer is reused for this many times as long as it took, so that watching a large crawl
# takes at most a tenth of the time from it.
_REUSE = 10
_UNCHANGED_REPORT_SECONDS = 300


class _CacheEntry(NamedTuple):
    value: Any
    fresh_until: float
    state: object = None


_statuses: dict[str, _CacheEntry] = {}
_reports: dict[tuple[str, ...], _CacheEntry] = {}
_making_report = Lock()


@routes.get("/status")
def status() -> Response:
    response = render("status.html", SearchParams.salvaged(), crawls=statuses())
    response.cache_control.no_store = True
    return response


def statuses() -> list[dict[str, Any]]:
    """Return each crawl's status, except of those that are half made, deleted or too new."""
    site, found = _owners_site(), []
    for name in site.visible():
        with suppress(WebmineError), database_errors():
            found.append(_status(site.database(name)))
    return found


def _status(db: CrawlDb) -> Any:
    started, key = time.monotonic(), db.name
    if key not in _statuses or _statuses[key].fresh_until < started:
        _statuses[key] = _CacheEntry(crawl_status(db) | _index_status(db), _reuse_until(started))
    return _statuses[key].value


def _index_status(db: CrawlDb) -> dict[str, Any]:
    reader = None
    with suppress(WebmineError):
        reader = open_engine(db, current_site().config).reader()
    return {"job": current_job(db), "indexed": reader.pages if reader else None}


def site_problems() -> list[str]:
    """Return what is wrong with the served crawls. It is quick at any size."""
    site, found = current_site(), list[str]()
    try:
        with database_errors():
            for db in map(site.database, site.crawls()):
                wrong = problems(db, watch_state(db)) or _index_problems(db)
                found += (f"{db.name}: {each}" for each in wrong)
    except WebmineError as error:
        found.append(str(error))
    return found


def _index_problems(db: CrawlDb) -> list[str]:
    if not estimate_pages(db):
        is_starting = watch_state(db) or live_workers(db)
        return [] if is_starting else ["The crawl has no pages: run `webmine crawl URL`."]
    if is_indexed(db) and not _index_status(db)["indexed"]:
        return ["The index is empty or lost: run `webmine index`."]
    return []


@routes.get("/report")
def report() -> Response:
    site = _owners_site()
    other = split_names([parameter("compare")])
    params = SearchParams.from_request()
    names = params.crawls[:1] + (site.crawls(other[:1]) if other else [])
    with _making_report:
        page = _report(site, [site.database(name) for name in names])
    for name in _WAYS_BACK:
        page = page.replace(f'href="{name}"', f'href="{escape(params.link(name))}"', 1)
    return Response(page, headers={"Content-Security-Policy": _REPORT_POLICY})


def _report(site: Site, dbs: list[CrawlDb]) -> str:
    from webmine.report.writing import Report

    started, key = time.monotonic(), tuple(db.uid for db in dbs)
    state = [(estimate_pages(db), ranked_at(db)) for db in dbs]
    entry = _reports.pop(key, _CacheEntry("", -math.inf))
    if entry.fresh_until + _UNCHANGED_REPORT_SECONDS * (entry.state == state) < started:
        links = [(name.title(), name) for name in _WAYS_BACK]
        page = Report(dbs[0], site.config, *dbs[1:]).as_html(links)
        entry = _CacheEntry(page, _reuse_until(started), state)
    _reports[key] = entry
    if len(_reports) > _REPORTS_KEPT:
        del _reports[next(iter(_reports))]
    return str(entry.value)


def _reuse_until(started: float) -> float:
    return started + (time.monotonic() - started) * _REUSE


def _owners_site() -> Site:
    site = current_site()
    if not site.shows_status:
        raise NotFound("This site shows no status or report: WEBMINE_SITE_STATUS turns them on.")
    return site
