"""Redirects: where they lead, and what to do about one that leads back."""

from __future__ import annotations

from webmine.frontier.url_record import UrlRecord
from webmine.urls.normalize import resolve, url_id

REDIRECT_STATUSES = frozenset({300, 301, 302, 303, 307, 308})
PERMANENT = frozenset({301, 308})


def http_target(status: int, location: str | None, url: str) -> str | None:
    """Return the http or https URL that an answer to *url* redirects to, if there is one."""
    try:
        target = resolve(location, url) if location and status in REDIRECT_STATUSES else ""
    except ValueError:
        return None
    return target if target.startswith(("http:", "https:")) else None


def is_loop(source: UrlRecord, target: UrlRecord) -> bool:
    """Whether *target*, itself a redirect, lies on the way to *source*."""
    earlier = {url_id(url) for url in (*(source.via or ()), source.url)}
    return target.id in earlier or url_id(target.redirect_to or target.url) == source.id


def may_leave_loop(source: UrlRecord, target: UrlRecord, location: str, sets_cookie: bool) -> bool:
    """Whether one more request may give a page: it has a new cookie, or another spelling."""
    respelled = target.id == source.id and location != target.url
    return not target.redirect_retried and (sets_cookie or respelled)
