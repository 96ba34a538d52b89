"""``webmine why``: where a URL was found, its state, and what kept it from the crawl or index."""

from __future__ import annotations

from itertools import islice
from posixpath import commonpath
from typing import Any

from webmine.config import Config
from webmine.crawl.saved_settings import with_saved_settings
from webmine.frontier.crawl_scope import CrawlScope
from webmine.frontier.outcome import REDIRECT, TRAP, TRAP_ADVICE
from webmine.frontier.url_record import NEXT_STEP, State, UrlRecord
from webmine.store.database import CrawlDb
from webmine.store.hosts import parked_reason
from webmine.store.pages import iter_pages, pages_by_id
from webmine.store.seeds import has_seeds, seed_urls
from webmine.store.stats import count_pages, estimate_pages
from webmine.store.urls import find_record, iter_trapped
from webmine.urls.normalize import host_id, host_of, url_id
from webmine.urls.seeds import parse_url

Explanation = dict[str, Any]

_FIELDS = (
    *("state", "reason", "detail", "seed", "found_on", "via", "depth", "score", "status"),
    *("redirect_to", "fetched_at", "changed_at", "due", "visits", "failures", "bad_links"),
)
_PAGE_FIELDS = ("title", "language", "duplicate_of", "excluded", "truncated", "pagerank")
_EXCLUDED = {
    "noindex": "it asks not to be indexed",
    "garbled": "its text is garbled",
    "removed": "an editor has removed it, which `webmine remove --undo` reverses",
}


def explain_url(db: CrawlDb, config: Config, text: str) -> Explanation:
    url = parse_url(text)
    config = with_saved_settings(db, config)
    # The rules may be modules in the folder of the crawl, so they are loaded only if needed.
    if (record := find_record(db, url_id(url))) is None:
        scope = CrawlScope(config)
        url = scope.rules.normalize(url)
        if (record := find_record(db, url_id(url))) is None:
            scope.add_seeds(seed_urls(db))
            return _of_unknown(db, scope if has_seeds(db) else None, url)
    page = pages_by_id(db, [record.id], without=("text", "full_text", "links")).get(record.id)
    facts: Explanation = {"url": record.url} | {name: getattr(record, name) for name in _FIELDS}
    facts["page"] = page and {name: getattr(page, name) for name in _PAGE_FIELDS}
    if record.state == State.QUEUED and (parked := parked_reason(db, url)):
        facts |= parked._asdict()
        return facts | {"verdict": f"Queued, but its host is parked: {_cause(facts)}."}
    if record.held and page:
        kept = f" The last visit brought {record.held.answer}, which is not applied yet."
        return facts | {"verdict": _of_page(db, facts["page"]) + kept}
    return facts | {"verdict": _verdict(db, config, facts)}


def _of_unknown(db: CrawlDb, scope: CrawlScope | None, url: str) -> Explanation:
    """A crawl without seeds, such as a spider's own, has no scope."""
    facts = {"url": url, **dict.fromkeys((*_FIELDS, "page")), "state": "unknown"}
    cause = "no fetched page links to it" if scope else "no spider has stored a page for it"
    verdict = f"Not known: {cause}."
    if failure := scope and scope.rejection(UrlRecord(url_id(url), url)):
        facts |= failure._asdict()
        verdict += f" It would be skipped: {_cause(facts)}."
    elif cut := next(iter_trapped(db, host_id(host_of(url))), None):
        nearest = max((each.url for each in cut), key=lambda e: len(commonpath([e, url])))
        verdict += f" Trap detection has cut {nearest}. {TRAP_ADVICE}"
    return facts | {"verdict": verdict}


def explain_only_page(db: CrawlDb, config: Config) -> str | None:
    """Say why a crawl of a site may have ended at its first page."""
    if estimate_pages(db) > 1:
        return None
    pages = list(islice(iter_pages(db, without=("text", "full_text")), 2))
    if (
        len(pages) != 1
        or not pages[0].url.startswith("http")
        or "html" not in pages[0].content_type
    ):
        return None
    page, host = pages[0], host_of(pages[0].url)
    inward = [link for link in page.links if host_of(link.url) == host and link.url != page.url]
    own_site = f"On a site of your own, add --refresh -s IGNORE_ROBOTS_META={host}."
    if page.excluded == "noindex":
        return (
            f"The only page, “{page.title[:80]}”, asks not to be indexed. "
            f"If the site needs a login, see docs/login.md. {own_site}"
        )
    if inward and all(link.nofollow for link in inward):
        return f"The only page asks that its links are not followed. {own_site}"
    if not inward and config["WEBMINE_RENDER"] != "always":
        return (
            "The only page has no link into its site. "
            "If scripts make its menus, add --refresh --render always."
        )
    return None


def _verdict(db: CrawlDb, config: Config, facts: Explanation) -> str:
    state, page = facts["state"], facts["page"]
    if page:
        since = "It is no longer fetched" if state == State.SKIPPED else "The last visit failed"
        return _of_page(db, page) + (f" {since}: {_cause(facts)}." if facts["reason"] else "")
    if state in NEXT_STEP:
        return f"In a batch that waits for `webmine {NEXT_STEP[state]}`."
    if state == State.QUEUED:
        limit = config["WEBMINE_MAX_PAGES"]
        if limit is not None and count_pages(db) >= limit:
            return f"Queued, but the crawl has reached --max-pages {limit}."
        return "Queued: its turn has not come yet."
    if facts["reason"] == REDIRECT:
        return f"Redirects to {facts['redirect_to']} ({facts['detail']})."
    if facts["reason"] == TRAP:
        return f"Not fetched: {_cause(facts)}. {TRAP_ADVICE}"
    return f"{'Not fetched' if state == State.SKIPPED else 'Gave no page'}: {_cause(facts)}."


def _of_page(db: CrawlDb, page: Explanation) -> str:
    if page["excluded"]:
        return f"Stored, but not indexed: {_EXCLUDED.get(page['excluded'], page['excluded'])}."
    if page["duplicate_of"]:
        return f"Stored, but not indexed: it is a duplicate of {page['duplicate_of']}."
    return "Stored, and nothing keeps it from the index."


def _cause(facts: Explanation) -> str:
    return f"{facts['reason']} ({facts['detail']})" if facts["detail"] else str(facts["reason"])
