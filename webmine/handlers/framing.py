"""Rewrites a response's head and chunks, so that a strict parser reads what browsers do.

No mode of llhttp, aiohttp's parser, takes a repeated Content-Length or a line with no colon.
"""

from __future__ import annotations

import re
from typing import Any

from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import BadHttpMessage

#: As in Chromium.
MAX_HEAD_BYTES = 256 * 1024
MAX_HEADERS = 10_000

_NAME = rb"[\w!#$%&'*+.^`|~-]++"
_ORDINARY = rb"(?:(?!(?i:content-length|transfer-encoding))%b:[^\r\n\0]*+\r\n)*+" % _NAME
_FRAMING = rb"(?i:content-length: \d{1,18}|transfer-encoding: chunked)\r\n"
_VALID = re.compile(
    rb"HTTP/1\.[01] [2-9]\d\d [^\r\n\0]*+\r\n%b(?:%b%b)?\r\n" % (_ORDINARY, _FRAMING, _ORDINARY)
)
_START = re.compile(rb"\s*+.{0,4}?(?=HTTP)", re.I | re.S)
_END = re.compile(rb"\n\r?\n")
_STATUS = re.compile(rb"HTTP(?:/(\d(?:\.\d)?))?\S*+[ \t]*+(\d{3})?(?!\d)", re.I)
_FOLD = re.compile(rb"(?<![\r\n])[\r\n]++[ \t]+")
_HEADER = re.compile(rb"(%b)[ \t]*:(.*)" % _NAME)
_CHUNKED = re.compile(rb"\ntransfer-encoding:", re.I)
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-fA-F]{1,16})\s*(?:;.*)?", re.S)
_SHORTEST_HEAD = len(b"HTTP/1.1 200\n\n")


def repaired(head: bytes) -> bytes:
    """Return a valid head, without the lines that are no headers. Raises BadHttpMessage."""
    first, *lines = _FOLD.sub(b" ", head.replace(b"\0", b" ")).splitlines()
    if not (status := _STATUS.match(first)):
        raise BadHttpMessage(f"the status line is {first[:60]!r}")
    headers = [(found[1], found[2].strip()) for line in lines if (found := _HEADER.match(line))]
    lengths, codings = _values(headers, b"content-length"), _values(headers, b"transfer-encoding")
    kept = [
        b"%b: %b" % header
        for header in headers
        if header[0].lower() not in (b"content-length", b"transfer-encoding")
    ]
    if b"chunked" in codings:
        kept.append(b"Transfer-Encoding: chunked")
    elif len(lengths) > 1:
        raise BadHttpMessage("Content-Length has two different values")
    else:
        # With no usable length, the body ends when the server hangs up.
        kept += [b"Content-Length: " + n for n in lengths if n.isdigit() and len(n) <= 18]
    version = b"1.0" if status[1] in (None, b"0.9", b"1.0") else b"1.1"
    return b"\r\n".join([b"HTTP/%b %b " % (version, status[2] or b"200"), *kept, b"\r\n"])


def _values(headers: list[tuple[bytes, bytes]], name: bytes) -> set[bytes]:
    listed = b",".join(value for each, value in headers if each.lower() == name)
    return {value.strip().lower() for value in listed.split(b",")} - {b""}


class _Chunks:
    """Rewrites a chunked body, whose lines may end in a bare LF. It drops the trailers."""

    def __init__(self) -> None:
        self._line = b""
        self._left = 0
        self._in_trailers = False
        self._ended = False

    def rewritten(self, data: bytes) -> bytes:
        """Return the content that *data* holds as one chunk, and the last chunk when it is due."""
        if self._ended:
            return data
        data, at, parts = self._line + data, 0, []
        while not self._ended and at < len(data):
            if self._left:
                parts.append(part := data[at : at + self._left])
                at, self._left = at + len(part), self._left - len(part)
            elif (end := data.find(b"\n", at)) >= 0:
                self._read_line(data[at:end].strip())
                at = end + 1
            elif len(data) - at > MAX_HEAD_BYTES:
                raise BadHttpMessage("a chunk's size line has no end")
            else:
                break
        self._line = data[at:]
        size = sum(map(len, parts))
        chunk = [b"%x\r\n" % size, *parts, b"\r\n"] if size else []
        return b"".join([*chunk, b"0\r\n\r\n", self._line] if self._ended else chunk)

    def _read_line(self, line: bytes) -> None:
        if self._in_trailers:
            self._ended = not line
        elif size := _CHUNK_SIZE.fullmatch(line):
            self._left = int(size[1], 16)
            self._in_trailers = not self._left
        elif line:
            raise BadHttpMessage("a chunk has no size")


class LenientProtocol(ResponseHandler):
    """aiohttp's side of a connection, which is given each head repaired and apart from its body.

    A fault in the body, or after it, then no longer takes the head or the body with it.
    """

    _head: bytes | None = None
    """What has come of the head that is awaited."""
    _chunks: _Chunks | None = None

    def set_response_params(self, **options: Any) -> None:
        self._head, self._chunks = b"", None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        try:
            while self._head is not None and data:
                data = self._receive_head(self._head + data, len(self._head))
            if self._chunks and data:
                data = self._chunks.rewritten(data)
        except BadHttpMessage as error:
            self.set_exception(error)
            self.abort()
            return
        # aiohttp calls with no data, to go on where it has paused.
        if self._head is None:
            super().data_received(data)

    def set_exception(self, exc: BaseException, *cause: BaseException) -> None:
        # aiohttp would leave the body's reader waiting for ever.
        if self._payload is not None and not self._payload.is_eof():
            self._payload.set_exception(exc)
        super().set_exception(exc, *cause)

    def eof_received(self) -> None:
        # Some servers end a redirect without the empty line. Any other answer may have been cut.
        if self._head and self._head.endswith(b"\n") and self._head[8:11] == b" 30":
            self.data_received(b"\r\n")
        super().eof_received()

    def _receive_head(self, data: bytes, searched: int) -> bytes:
        """Pass on the head if it is complete, and return what follows it."""
        if not searched and (valid := _VALID.match(data, 0, MAX_HEAD_BYTES)):
            self._pass_head(valid[0])
            return data[valid.end() :]
        start = _START.match(data)
        if not start and len(data.lstrip()) >= _SHORTEST_HEAD:
            raise BadHttpMessage(f"the answer is not HTTP: it starts with {data[:20]!r}")
        end = start and _END.search(data, max(start.end(), searched - 2), MAX_HEAD_BYTES)
        if not (start and end):
            if len(data) >= MAX_HEAD_BYTES:
                raise BadHttpMessage(f"the headers are over {MAX_HEAD_BYTES // 1024} KiB")
            self._head = data
            return b""
        head = repaired(data[start.end() : end.end()])
        if head[9:10] == b"1" and head[9:12] != b"101":
            self._head = b""  # An interim response, such as 103 Early Hints.
        else:
            self._pass_head(head)
        return data[end.end() :]

    def _pass_head(self, head: bytes) -> None:
        self._head, self._chunks = None, _Chunks() if _CHUNKED.search(head) else None
        super().data_received(head)
