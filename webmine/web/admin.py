"""/admin: the editors' pages. They are plain forms, and need no script."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import NotFound

from webmine.errors import UsageError
from webmine.store import queries
from webmine.store.curation import RuleKind, editor_rules, removals
from webmine.store.database import CrawlDb
from webmine.utils.terminal import counted
from webmine.web import signin
from webmine.web.params import SearchParams, address, number, parameter
from webmine.web.secret import admin_secret
from webmine.web.site import current_site
from webmine.web.templating import render

routes = Blueprint("admin", __name__, url_prefix="/admin")
routes.record_once(lambda state: state.app.extensions.update(guesses=signin.GuessLimit()))

_KINDS: dict[str, RuleKind] = {"pins": "pin", "synonyms": "synonyms"}
_QUERIES_SHOWN = 50
_PAGES_AT_ONCE = 50
_MESSAGE_SECONDS = 60


@routes.before_request
def require_editor() -> Response | None:
    if not current_site().shows_admin:
        raise NotFound
    is_signing_in = request.endpoint == "admin.sign_in"
    token = None if is_signing_in else signin.session_token()
    if request.method == "POST":
        signin.require_own_form(token)
    return None if token or is_signing_in else _sign_in_page()


@routes.after_request
def keep_private(response: Response) -> Response:
    response.cache_control.no_store = True
    return response


@routes.post("/sign-in")
def sign_in() -> Response:
    given, secret = request.form.get("secret", "").strip(), admin_secret(current_site().config)
    if not current_app.extensions["guesses"].is_right(given, secret):
        return _sign_in_page("That is not the secret.")
    signin.start_session(response := _redirect("../admin"))
    return response


@routes.post("/sign-out")
def sign_out() -> Response:
    signin.end_session(response := _redirect("../admin"))
    return response


@routes.get("")
@routes.get("/")
@routes.get("/<any(queries, removed, pins, synonyms):tab>")
def show(tab: str = "queries", error: str = "") -> Response:
    db = _crawl()
    if tab == "removed":
        return _page(db, tab, error, rules=removals(_searched_with(db)))
    if tab in _KINDS:
        return _page(db, tab, error, rules=editor_rules(db, _KINDS[tab]))
    current_site().query_log.flush()
    return _page(
        db,
        tab,
        error,
        days=queries.log_days(db),
        commonest=queries.commonest_queries(db, _QUERIES_SHOWN),
        unanswered=queries.commonest_queries(db, _QUERIES_SHOWN, unanswered=True),
    )


@routes.post("/<any(queries, removed, pins, synonyms):tab>")
def change(tab: str) -> Response:
    try:
        return _redirect(tab, _apply(_crawl(), tab))
    except UsageError as error:
        response = show(tab, str(error))
        response.status_code = 400
        return response


@routes.get("/links")
def broken_links() -> Response:
    from webmine.graph.broken import broken_links_by_page

    pages, skip = broken_links_by_page(db := _crawl()), number("skip", most=10**9) or 0
    return _page(db, "links", pages=pages, skip=skip, step=_PAGES_AT_ONCE)


@routes.get("/broken-links.csv")
def broken_links_csv() -> Response:
    from webmine.graph.broken import as_csv, broken_links_by_page

    headers = {"Content-Disposition": "attachment"}
    return Response(as_csv(broken_links_by_page(_crawl())), mimetype="text/csv", headers=headers)


def _apply(db: CrawlDb, tab: str) -> list[str]:
    from webmine.steps import editing

    config, form = current_site().config, request.form
    undo, urls = form.get("undo"), form.get("urls", "").splitlines()
    dbs = _searched_with(db)
    if tab == "removed":
        return editing.restore(dbs, config, [undo]) if undo else editing.remove(dbs, config, urls)
    if tab == "pins":
        query = form.get("query", "")
        return editing.unpin(db, undo) if undo else editing.pin(db, config, query, urls, dbs)
    if tab == "synonyms":
        edit = editing.drop_synonyms if undo else editing.add_synonyms
        return edit(db, [undo or form.get("terms", "")])
    days = form.get("days", -1, int)
    # A query is logged in every crawl that it has searched.
    for each in dbs:
        queries.set_log_days(each, days)
    return [f"Queries are kept for {counted(days, 'day')}." if days else "The log is erased."]


def _crawl() -> CrawlDb:
    return current_site().database(SearchParams.from_request().crawls[0])


def _searched_with(db: CrawlDb) -> list[CrawlDb]:
    """A page is off the site only when it has left every crawl that the site searches."""
    site = current_site()
    return list(map(site.database, served)) if db.name in (served := site.crawls()) else [db]


def _page(db: CrawlDb, tab: str, error: str = "", **values: Any) -> Response:
    return render(
        f"admin/{tab}.html",
        SearchParams(crawl=parameter("crawl")),
        crawl=db.name,
        tab=tab,
        token=signin.session_token(),
        said=signin.unsigned("message", parameter("said"), _MESSAGE_SECONDS) or [],
        error=error,
        typed=request.values,
        **values,
    )


def _sign_in_page(error: str = "") -> Response:
    response = render("admin/sign-in.html", SearchParams(crawl=parameter("crawl")), error=error)
    response.status_code = 403
    return response


def _redirect(page: str, said: Sequence[str] = ()) -> Response:
    """The message is signed, so that no link can put words on the page."""
    message = signin.signed("message", [line[:600] for line in said[:3]]) if said else ""
    location = address(page, crawl=parameter("crawl"), said=message)
    return Response(status=303, headers={"Location": location})
