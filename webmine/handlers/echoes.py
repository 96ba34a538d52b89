"""Keeps the crawl's own session out of stored pages that print it, as phpinfo() does."""

from __future__ import annotations

import re
from collections.abc import Iterable

#: The meta key with the tokens of a request that its response has repeated.
ECHOED = "webmine_echoed"

_TOKEN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z0-9]{20,}", re.I | re.A)
_LONGEST_TAG = 2000


def echoed_tokens(header_values: Iterable[str], body: bytes) -> list[bytes]:
    tokens = (each.encode() for value in header_values for each in _TOKEN.findall(value))
    return [each for each in tokens if not (each.isalpha() or each.isdigit()) and each in body]


def masked(body: bytes, tokens: Iterable[bytes]) -> bytes:
    """Within a tag a token stays, since a link may need it."""
    for token in tokens:
        outside_tags = b"%s(?![^<>]{0,%d}>)" % (token, _LONGEST_TAG)
        body = re.sub(outside_tags, b"*" * len(token), body)
    return body
