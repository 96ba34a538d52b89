"""Directory listings and the other HTTP-like responses of the file and FTP handlers."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from email.utils import formatdate
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from scrapy.http import Headers, Request, Response

from webmine.errors import FetchError
from webmine.handlers.responses import typed_response

NAMES_PER_LISTING = 5000
# Windows hides its own files, and the locks of open Office documents, by an attribute.
_HIDDEN = re.compile(rb"\.|~\$|(?:desktop\.ini|thumbs\.db|\$recycle\.bin/)$", re.IGNORECASE)
_PART = re.compile(r"\?part=([1-9]\d{0,8})$")


def path_of(request: Request) -> bytes:
    """Return the request's file path as bytes, since old file names are often not UTF-8."""
    parts = [unquote_to_bytes(part) for part in urlsplit(request.url).path.split("/")]
    if any(part == b".." or re.search(b"[/\0]", part) for part in parts):
        raise FetchError("bad-request", "no file can have this name")
    return b"/".join(parts)


def status(request: Request, code: int) -> Response:
    return Response(request.url, code, request=request)


def moved(request: Request, path: bytes) -> Response:
    """Return a redirect to *path*, which is absolute or relative to the request's folder."""
    location = quote(path) if path.startswith(b"/") else "./" + quote(path)
    return Response(request.url, 301, {"Location": location}, request=request)


def validators(version: str, modified: float) -> dict[str, str]:
    return {"ETag": f'"{version}"', "Last-Modified": formatdate(modified, usegmt=True)}


def is_unchanged(request: Request, headers: dict[str, str]) -> bool:
    return "ETag" in headers and request.headers.get("If-None-Match") == headers["ETag"].encode()


def contents(request: Request, body: bytes, limit: int, headers: dict[str, str]) -> Response:
    """Return a file's response. It has no Content-Type: the bytes and the suffix decide it."""
    flags = ["truncated"] if 0 < limit < len(body) else None
    return typed_response(request, 200, Headers(headers), body[: limit or None], flags=flags)


def listing(request: Request, names: Iterable[bytes], *, hidden: bool) -> Response:
    """Return an HTML page that links to a folder's entries. Subfolders end with a slash."""
    shown = sorted(name for name in names if hidden or not _HIDDEN.match(name))
    part = int(match[1]) if (match := _PART.search(request.url)) else 0
    if part and part * NAMES_PER_LISTING >= len(shown):
        return status(request, 404)
    links = [
        ("./" + quote(name), name.decode(errors="replace"))
        for name in shown[part * NAMES_PER_LISTING : (part + 1) * NAMES_PER_LISTING]
    ]
    if not part:
        parts = -(-len(shown) // NAMES_PER_LISTING)
        links += [(f"?part={number}", "") for number in range(1, parts)]
    title = html.escape(unquote(urlsplit(request.url).path))
    items = "".join(f'<li><a href="{href}">{html.escape(text)}</a>\n' for href, text in links)
    body = f'<!doctype html><meta name="robots" content="noindex"><title>{title}</title>\n{items}'
    headers = {"Content-Type": "text/html; charset=utf-8"}
    return typed_response(request, 200, Headers(headers), body.encode())
