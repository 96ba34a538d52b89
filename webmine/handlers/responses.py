"""Builds Scrapy's typed responses, which decode their text only when it is asked for."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

from scrapy import http
from scrapy.http import Headers, Request, Response
from scrapy.responsetypes import responsetypes

_class_of_type = lru_cache(maxsize=256)(responsetypes.from_content_type)


def body_file(request: Request) -> Path | None:
    """Return the file that is to take the body. Before Scrapy 2.20, the key is the spider's own."""
    path = request.meta.get("body_file")
    return Path(path) if path and hasattr(http, "BodyFileResponse") else None


def typed_response(
    request: Request, status: int, headers: Headers, body: bytes = b"", **attributes: Any
) -> Response:
    """Return an HtmlResponse, an XmlResponse or whichever class Scrapy would choose."""
    labels = dict.get(headers, b"Content-Type")
    kind = _class_of_type(labels[-1]) if labels else Response
    if kind is Response:
        kind = responsetypes.from_args(headers, request.url, body=body)
    response = kind(request.url, status, body=body, request=request, **attributes)
    # The constructor would normalise the headers again, which takes longer than all the rest.
    response.headers = headers
    return response


def file_response(request: Request, status: int, headers: Headers, **attributes: Any) -> Response:
    path = request.meta["body_file"]
    return http.BodyFileResponse(
        request.url, status, headers, request=request, body_file=path, **attributes
    )
