"""Decides which page of a cluster is kept.

Links are counted as they were written. PageRank would not do: it is computed with duplicates
folded into their representative, so each choice would depend on the one before.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webmine.language.hints import has_ambiguous_code, names_other_language, without_language_prefix
from webmine.store.database import CrawlDb
from webmine.store.links import scan_pages
from webmine.store.sketches import ClusterMember
from webmine.urls.normalize import on_other_scheme

# Another parameter, as in issue.php?id=57, may name what the plain URL shows only for now.
_VIEW = re.compile(r"(?:post|p|pid|msg|comment|page|start|sort|order|view|display|tab|h|ref)=")


def by_url(member: ClusterMember) -> tuple[bool, int, str]:
    """The order during a crawl, while links are still being found: https, then the shorter URL."""
    return not member.url.startswith("https:"), len(member.url), member.url


class RepresentativeOrder(NamedTuple):
    """The order in which the members of a cluster qualify as its representative."""

    canonical: Collection[bytes]
    inlinks: Mapping[bytes, int]
    out_of_reach: Collection[bytes] = ()
    """Those whose host is parked, or that are no longer fetched."""

    def best_first(self, members: Sequence[ClusterMember]) -> list[ClusterMember]:
        """Order by: within reach, named as canonical, in its URL's language, links, the URL."""
        untranslated = _untranslated(members)
        return sorted(
            members,
            key=lambda member: (
                member.id in self.out_of_reach,
                member.id not in self.canonical,
                member.id in untranslated,
                -self.inlinks.get(member.id, 0),
                by_url(member),
            ),
        )


def _untranslated(members: Sequence[ClusterMember]) -> set[bytes]:
    """Return those whose URL names another language than their text has.

    With a code such as /it/, the same URL must exist for another language, or for none.
    """
    others = {
        each.id: each.url for each in members if names_other_language(each.url, each.language)
    }
    own = {
        without_language_prefix(each.url) for each in members if others and each.id not in others
    }
    return {
        key
        for key, url in others.items()
        if not has_ambiguous_code(url) or without_language_prefix(url) in own
    }


def plainer_urls(urls: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs of these URLs: one with http, or for a place or a view, and the page's own."""
    for url in urls:
        if url.startswith("http:") and (secure := on_other_scheme(url)) in urls:
            yield url, secure
            continue
        path, _, query = url.partition("?")
        if query and (rest := "&".join(filterfalse(_VIEW.match, query.split("&")))) != query:
            plain = f"{path}?{rest}" if rest else path
            if plain in urls:
                yield url, plain


def count_inlinks(db: CrawlDb, ids: Sequence[bytes]) -> dict[bytes, int]:
    """Count the pages that link to each of these. It reads the links of all pages."""
    keys = _keys(ids)
    stored = np.sort(keys)
    counts = np.zeros(len(stored), int)
    for batch in scan_pages(db, "targets") if len(stored) else ():
        targets, links = np.unique(_keys(page.targets for page in batch), return_counts=True)
        at = stored.searchsorted(targets).clip(max=len(stored) - 1)
        known = stored[at] == targets
        counts[at[known]] += links[known]
    return dict(zip(ids, counts[stored.searchsorted(keys)].tolist(), strict=True))


def _keys(ids: Iterable[bytes]) -> NDArray[np.uint64]:
    """The second half of an id is the hash of the whole URL."""
    return np.frombuffer(b"".join(ids), "<u8")[1::2]
