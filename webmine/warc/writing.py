"""Writes fetches as WARC 1.1."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from datetime import UTC
from http import HTTPStatus
from http.client import responses
from typing import Any, BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webmine.models import Fetch
from webmine.parse.mediatypes import media_type
from webmine.warc import FRAMING_HEADERS, MISSING_FIELD, RENDERED_FIELD

# A cookie may be a login.
_LEFT_OUT = (*FRAMING_HEADERS, "set-cookie", "set-cookie2")
_TOKEN = re.compile(r"[!-9;-~]+")


class _Utf8Headers(StatusAndHeaders):  # type: ignore[misc]
    """Headers that are written as they are. warcio would escape a whole value that is not ASCII."""

    def compute_headers_buffer(self, header_filter: Any = None) -> None:
        self.headers_buff = self.to_bytes(header_filter)


def write_warc(
    file: BinaryIO,
    fetches: Iterable[Fetch],
    info: dict[str, str],
    *,
    compress: bool = True,
    max_bytes: int | None = None,
) -> int:
    """Write until *fetches* end or the file has *max_bytes*. Return how many were written."""
    writer = WARCWriter(file, gzip=compress, warc_version="1.1")
    writer.write_record(
        writer.create_warcinfo_record("", info | {"format": "WARC File Format 1.1"})
    )
    count = 0
    for fetch in fetches:
        writer.write_record(_record(writer, fetch))
        count += 1
        if max_bytes and file.tell() >= max_bytes:
            break
    return count


def _record(writer: Any, fetch: Fetch) -> Any:
    fields = {"WARC-Date": f"{fetch.fetched_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
    if fetch.truncated:
        fields["WARC-Truncated"] = "length"
    if fetch.rendered:
        fields[RENDERED_FIELD] = "true"
    common = {
        "payload": io.BytesIO(fetch.body),
        "length": len(fetch.body),
        "warc_headers_dict": fields,
    }
    if not fetch.url.startswith("http"):
        if fetch.status == HTTPStatus.NOT_FOUND:
            fields[MISSING_FIELD] = "true"
            return writer.create_warc_record(fetch.url, "metadata", warc_headers_dict=fields)
        kind = " ".join(media_type(fetch).split())
        return writer.create_warc_record(fetch.url, "resource", warc_content_type=kind, **common)
    headers = [
        (name, " ".join(value.split()))
        for name, value in fetch.headers
        if name.lower() not in _LEFT_OUT and _TOKEN.fullmatch(name)
    ]
    http = _Utf8Headers(
        f"{fetch.status} {responses.get(fetch.status, 'Unknown')}",
        [*headers, ("Content-Length", str(len(fetch.body)))],
        protocol="HTTP/1.1",
    )
    return writer.create_warc_record(fetch.url, "response", http_headers=http, **common)
