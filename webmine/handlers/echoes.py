"""Keeps the crawl's own session out of stored pages that print it, as phpinfo() does."""

from __future__ import annotations

import re
from collections.abc import Iterable

import regex

from webmine.utils.figures import UUID

#: The meta key with the tokens of a request that its response has repeated.
ECHOED = "webmine_echoed"

_TOKEN = re.compile(rf"{UUID}|[a-z0-9]{{20,}}", re.I | re.A)
_PAST_TAG_OR_URL = rb"(?:<[a-zA-Z][^<>]*+>|(?:://|(?<=[\s>\"'])/)[^\s<>\"']*+)(*SKIP)(*FAIL)"


def echoed_tokens(header_values: Iterable[str], body: bytes) -> list[bytes]:
    tokens = (each.encode() for value in header_values for each in _TOKEN.findall(value))
    return [each for each in tokens if not (each.isalpha() or each.isdigit()) and each in body]


def masked(body: bytes, tokens: Iterable[bytes]) -> bytes:
    """Within a tag or a URL a token stays, since a link may need it."""
    for token in tokens:
        body = regex.sub(_PAST_TAG_OR_URL + b"|" + token, b"*" * len(token), body)
    return body
