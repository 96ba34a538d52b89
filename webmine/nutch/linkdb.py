"""``readlinkdb``: who links to each URL, and with what words."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from webmine.config import Config
from webmine.graph import ensure_inverted
from webmine.nutch.crawldb import UrlPattern, known_spelling
from webmine.nutch.layouts import inlink_lines
from webmine.nutch.spool import sorted_by_url
from webmine.store.database import CrawlDb
from webmine.store.inlinks import Inlink, inlinks, iter_inlinks


def dump(
    db: CrawlDb, config: Config, regex: str | None = None, *, as_json: bool = False
) -> Iterator[str]:
    ensure_inverted(db, config)
    pattern = UrlPattern(regex)
    spell = _json_line if as_json else _block
    entries = ((url, spell(url, links)) for url, links in iter_inlinks(db) if pattern.matches(url))
    return (text for _, text in sorted_by_url(entries))


def inlinks_of(db: CrawlDb, config: Config, typed: str) -> tuple[str, list[Inlink]]:
    ensure_inverted(db, config)
    url = known_spelling(db, config, typed)
    return url, inlinks(db, url, limit=None)


def url_text(links: list[Inlink]) -> str:
    return inlink_lines(links) or " - no link information.\n"


def as_record(url: str, links: list[Inlink]) -> dict[str, Any]:
    return {"url": url, "inlinks": [each._asdict() for each in links]}


def _block(url: str, links: list[Inlink]) -> str:
    return f"{url}\tInlinks:\n{inlink_lines(links, ' ')}\n"


def _json_line(url: str, links: list[Inlink]) -> str:
    return json.dumps(as_record(url, links)) + "\n"
