"""Guesses from its markup whether a page is built by its scripts.

This runs on the event loop, so it builds no tree and stops as soon as it has seen enough text.
"""

from __future__ import annotations

import re

_SCRIPT = re.compile(rb"<script(?![^<>]{0,200}json)|<body[^<>]{0,500}onload", re.IGNORECASE)
_APPLICATION = re.compile(
    rb"""<(?:div|main)\s[^<>]{0,200}?\bid=["']?(?:root|app|__next|__nuxt|main|content)(?![\w-])
      [^<>]{0,200}>\s*+(?:loading[^<]{0,20})?</(?:div|main)
    |<app-root[^<>]{0,200}>[^<]{0,40}</
    |<[^<>]{0,200}\s(?:ng-app|v-cloak|hx-trigger=["']?load)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN = re.compile(
    rb"<!--.*?(?:-->|\Z)"
    rb"|<(script|style|noscript|template|title|svg|nav|footer)\b.*?(?:</\1|\Z)[^<>]*+>?"
    rb"|<header[\s>](?:[^<]++|<(?!/?header|h1|main|article))*+</header\s*>"
    rb"|<[^<>]*+>?\s*+|([^<]++)",
    re.IGNORECASE | re.DOTALL,
)
_NEARLY_EMPTY_BYTES = 200
_FRAME_ONLY_BYTES = 1500
_MAX_TOKENS = 20_000


def looks_script_built(body: bytes) -> bool:
    """True for a page with scripts and next to no text, or little and an empty application."""
    if not _SCRIPT.search(body):
        return False
    text = 0
    for count, token in enumerate(_TOKEN.finditer(body)):
        if token[2]:
            text += len(token[2].strip())
        if text > _FRAME_ONLY_BYTES or count > _MAX_TOKENS:
            return False
    return text < _NEARLY_EMPTY_BYTES or _APPLICATION.search(body) is not None
