"""Keeps the crawl's own session out of stored pages that print it, as phpinfo() does."""

from __future__ import annotations

import re
from collections.abc import Iterable

from webmine.utils.figures import UUID

#: The meta key with the tokens of a request that its response has repeated.
ECHOED = "webmine_echoed"

_TOKEN = re.compile(rf"{UUID}|[a-z0-9]{{20,}}", re.I | re.A)
# Read backwards from a token: the start of its tag, of its URL, or of its path.
_IN_TAG_OR_URL = re.compile(rb"[^<>]*[a-zA-Z]<|[^\s<>\"']*(?://:|/[\s>\"'])")
_BYTES_READ_BACK = 500
_MOST_ECHOES = 1000


def echoed_tokens(header_values: Iterable[str], body: bytes) -> list[bytes]:
    tokens = (each.encode() for value in header_values for each in _TOKEN.findall(value))
    return [each for each in tokens if not (each.isalpha() or each.isdigit()) and each in body]


def masked(body: bytes, tokens: Iterable[bytes]) -> bytes:
    """Within a tag or a URL a token stays, since a link may need it."""

    def mask(found: re.Match[bytes]) -> bytes:
        before = found.string[max(found.start() - _BYTES_READ_BACK, 0) : found.start()]
        return found[0] if _IN_TAG_OR_URL.match(before[::-1]) else b"*" * len(found[0])

    for token in tokens:
        body = re.sub(token, mask, body, count=_MOST_ECHOES)
    return body
