"""The pages of the search: results, and each hit's cached copy, explanation and anchors."""

from __future__ import annotations

from flask import Blueprint, Response
from werkzeug.exceptions import BadRequest, Forbidden, NotFound

from webmine.models import REMOVED, Page
from webmine.parse import links
from webmine.search.query import parse_query
from webmine.search.words import find_words
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.inlinks import MAX_ANCHORS, anchors_of, count_inlinks, inlinks, is_inverted
from webmine.store.pages import pages_by_id
from webmine.urls.normalize import SCHEMES, resolve_page, url_id
from webmine.web.cached import sanitized_copy
from webmine.web.params import SearchParams, number, parameter
from webmine.web.site import current_site, split_names
from webmine.web.templating import NO_SCRIPTS, render

routes = Blueprint("pages", __name__)

_INLINKS_A_PAGE = 50


@routes.get("/")
@routes.get("/search")
@routes.get("/search.jsp")
def search() -> Response:
    params = SearchParams.from_request()
    if not params.q:
        return render("home.html", params)
    return render("results.html", params, results=params.search(), ranks=params.ranks)


@routes.get("/help")
def syntax() -> Response:
    return render("help.html", SearchParams.from_request())


@routes.get("/cached")
def cached() -> Response:
    db, page = requested_page("full_text")
    if page.noarchive:
        raise Forbidden("This page asks search engines not to show a copy of it.")
    params = SearchParams.from_request()
    query = _with_synonyms(parameter("searched", "q"), params, page.language)
    copy = sanitized_copy(page, fetch_of_page(db, page.url), query)
    response = render("cached.html", params, crawl=db.name, page=page, copy=copy)
    response.headers["Content-Security-Policy"] = f"{NO_SCRIPTS}; sandbox allow-forms"
    return response


def _with_synonyms(query: str, params: SearchParams, language: str) -> str:
    """A page may have been found by a synonym alone. They go first, as a quote may be open."""
    if not query:
        return query
    curation = current_site().searcher(split_names([params.crawl])).curation([language])
    others = (each for found in curation.synonyms(parse_query(query).root) for each in found.others)
    return " ".join([*(word for each in others for word in find_words(each)), query])


@routes.get("/explain")
def explain() -> Response:
    current_site().require_tools()
    params = SearchParams.from_request()
    if not params.q:
        raise BadRequest("A score belongs to a query: give one as q.")
    db, page = requested_page()
    searcher = current_site().searcher(split_names([params.crawl]))
    hit = searcher.explain(
        params.q, page.url, match=params.match, rank=params.ranking, sort=params.sort
    )
    if hit is None:
        raise NotFound("This page is not among the results of that query.")
    return render("explain.html", params, crawl=db.name, page=page, hit=hit, ranks=params.ranks)


@routes.get("/anchors")
def anchors() -> Response:
    current_site().require_tools()
    db, page = requested_page()
    skip = number("skip", most=10**9) or 0
    page_id = url_id(page.url)
    return render(
        "anchors.html",
        SearchParams.from_request(),
        crawl=db.name,
        page=page,
        inverted=is_inverted(db),
        texts=anchors_of(db, [page_id]).get(page_id, []),
        total=count_inlinks(db, page.url),
        links=inlinks(db, page.url, _INLINKS_A_PAGE, skip),
        skip=skip,
        step=_INLINKS_A_PAGE,
        most_texts=MAX_ANCHORS,
        most_of_a_page=links.MAX_ANCHORS,
    )


def requested_page(*needed: str) -> tuple[CrawlDb, Page]:
    """Find the page that the request names. A removed or noindex page is not shown."""
    try:
        url = resolve_page(parameter("url"))
    except ValueError:
        url = ""
    if not url.startswith(SCHEMES):
        raise BadRequest("url must be the whole address of a crawled page.")
    site, page_id = current_site(), url_id(url)
    unread = {"text", "full_text", "links"}.difference(needed)
    for name in site.crawls(split_names([parameter("in", "crawl")])):
        db = site.database(name)
        page = pages_by_id(db, [page_id], without=unread).get(page_id)
        if page and page.excluded not in ("noindex", REMOVED):
            return db, page
    raise NotFound("No such page is stored.")
