"""Broken links: those that end in a failed URL, after any redirects."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from webmine.frontier.redirects import PERMANENT
from webmine.graph.edges import StoredLinks
from webmine.graph.folding import Folding
from webmine.graph.ids import ABSENT, KEY, KeyIndex, id_rows
from webmine.models import unpack_links
from webmine.store.database import CrawlDb
from webmine.store.links import BrokenUrl, broken_urls, scan_pages, scan_redirects
from webmine.utils.files import write_csv

_FRONT_PAGE = re.compile(r"(\w+://[^/]+/)(?:index\.\w+)?")
# A front page has many short aliases, such as /home and /en/. Only an article's path is sure:
# it has a number, or words with hyphens.
_ARTICLE_PATH = re.compile(r"\d{3}|[^\W\d]{3}-(?!page\b)[^\W\d]{3}", re.IGNORECASE)


class BrokenLink(NamedTuple):
    """A broken link, as its page has it. The fields are the columns of the CSV file."""

    page: str
    page_title: str
    link: str
    anchor: str
    status: int | None
    reason: str | None
    redirects_to: str | None

    @property
    def fault(self) -> str:
        return str(self.status if self.status and self.status >= 400 else self.reason or "failed")


def broken_targets(db: CrawlDb, folding: Folding) -> list[BrokenUrl]:
    return [*broken_urls(db), *_endless_redirects(db, folding)]


def broken_links_by_page(db: CrawlDb) -> list[list[BrokenLink]]:
    """Return each page's broken links. The page with the most comes first."""
    folding = Folding.read(db)
    broken = [*broken_targets(db, folding), *_sent_to_front_page(db)]
    index = KeyIndex(id_rows(each.id for each in broken)[:, KEY])
    found: list[list[BrokenLink]] = []
    for pages in scan_pages(db, "url", "title", "targets", "nofollow", "links") if broken else ():
        stored = StoredLinks.of(pages)
        direct = index.positions(stored.targets[:, KEY])
        moved = direct == ABSENT
        targets = np.where(moved, index.positions(folding.fold(stored.targets)[:, KEY]), direct)
        for holder in np.unique(stored.holders[targets != ABSENT]).tolist():
            page, first = pages[holder], int(np.searchsorted(stored.holders, holder))
            found.append([])
            for at, link in enumerate(unpack_links(page.links), first):
                if targets[at] != ABSENT:
                    end, anchor = broken[targets[at]], next(iter(link.anchors), "")
                    fault = (end.status, end.reason, end.url if moved[at] else None)
                    found[-1].append(
                        BrokenLink(page.url, page.title or "", link.url, anchor, *fault)
                    )
    return sorted(found, key=lambda links: (-len(links), links[0].page))


def as_csv(pages: Iterable[list[BrokenLink]]) -> str:
    write_csv(text := io.StringIO(), BrokenLink._fields, chain.from_iterable(pages))
    return text.getvalue()


def _endless_redirects(db: CrawlDb, folding: Folding) -> Iterator[BrokenUrl]:
    for redirects in scan_redirects(db):
        ids = id_rows(each.id for each in redirects)
        for each in compress(redirects, ~folding.is_alias(ids) & ~folding.has_node(ids)):
            yield BrokenUrl(each.id, each.url, "redirect-loop")


def _sent_to_front_page(db: CrawlDb) -> Iterator[BrokenUrl]:
    """Many sites answer so for a deleted page. A logout or a switch of language is temporary."""
    for each in chain.from_iterable(scan_redirects(db)):
        front = each.status in PERMANENT and _FRONT_PAGE.fullmatch(each.redirect_to)
        if not (front and each.url.startswith(front[1])):
            continue
        if _ARTICLE_PATH.search(each.url[front.end(1) :].partition("?")[0]):
            yield BrokenUrl(each.id, each.url, "redirect-to-front-page", each.status)
