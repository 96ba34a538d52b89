"""All that a URL adds to what is read from its page, links aside."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from webmine.parse.dates import date_in_url
from webmine.urls.cms_rules import is_archive_address


class UrlFacts(NamedTuple):
    """With equal facts, equal bodies are parsed alike."""

    host: str
    date: datetime | None
    is_archive: bool

    def is_on_host(self, href: str) -> bool:
        start, slashes, rest = href.partition("//")
        return rest.partition("/")[0] == self.host if slashes else ":" not in start.split("/")[0]


def facts_of_url(url: str) -> UrlFacts:
    host = url.partition("//")[2].partition("/")[0]
    return UrlFacts(host, date_in_url(url), is_archive_address(url))
