"""Finds the URLs that a text spells out."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from webmine.parse.results import RawLink

_CHARACTER = r"""[^\s<>"`{}|\\^()\[\]\x00-\x1f，。、；：！？（）「」『』【】《》“”‘’«»…।،؛؟]"""
# A bracket belongs to it only with its partner.
_PAIR = rf"\((?:{_CHARACTER}|\({_CHARACTER}*+\))*+\)|\[{_CHARACTER}*+\]"
_URL = re.compile(
    rf"(?<![a-z0-9])(?:https?|ftp)://(?:{_CHARACTER}|{_PAIR})++",
    re.IGNORECASE,
)
# Japanese goes on without a space.
_PARTICLE = re.compile(r"(?<=[A-Za-z0-9])[ぁ-ん]")


def links_of(text: str, hyperlinks: Iterable[str | None] = ()) -> list[RawLink]:
    """Return a document's hyperlinks, and the other URLs in its text."""
    hrefs = list(filter(None, hyperlinks))
    linked = sorted({href.rstrip("/") for href in hrefs})
    for found in _URL.finditer(text):
        url = _PARTICLE.split(found[0])[0].rstrip(".,;:!?'*")
        at = bisect_left(linked, start := url.rstrip("/"))
        nearest = linked[at] if at < len(linked) else ""
        # A line may end in the middle of a hyperlink.
        is_cut = text.startswith("\n", found.end()) and nearest.startswith(start)
        if nearest != start and not is_cut:
            hrefs.append(url)
    return [(href, "", False, "") for href in hrefs]
