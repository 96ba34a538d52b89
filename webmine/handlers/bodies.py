"""Reads an HTTP body: decoded, within its size limit, and as forgiving as a browser."""

from __future__ import annotations

import asyncio
import re
from typing import BinaryIO

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from w3lib.encoding import read_bom

from webmine.errors import FetchError
from webmine.handlers.failures import FetchDataLossError
from webmine.handlers.signals import DownloadSignals
from webmine.parse.sitemaps import size_limit
from webmine.utils.codings import GZIP_MAGIC, ZSTD_MAGIC, BodyDecoder

# Nothing depends on a redirect's body. It is read only so that the connection can be kept.
_REDIRECT_BODY_SECONDS = 2
_SPARE_BYTES = 1024**2
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")
_READABLE = re.compile(rb"\A\s*(\Z|#|<)|user.?agent|sitemap", re.I)
_PACKED = {GZIP_MAGIC: "gzip", ZSTD_MAGIC: "zstd", b"\x78\x9c": "deflate", b"\x78\xda": "deflate"}


class BodyReader:
    """Reads one body, up to *limit* decoded bytes (0: all), or more if *sitemaps* are excepted.

    A *file* takes the body instead, as it was sent.
    """

    def __init__(
        self, reply: aiohttp.ClientResponse, limit: int, file: BinaryIO | None, *, sitemaps: bool
    ) -> None:
        self._reply = reply
        self._limit = limit
        self._sitemaps = sitemaps and not file
        codings = None if file else reply.headers.getall("Content-Encoding", None)
        self.decoder = BodyDecoder(codings, limit and limit + _SPARE_BYTES) if codings else None
        self._pieces: list[bytes] = []
        self._file = file
        self._size = 0
        self.truncated = False
        """The body is over the limit."""
        self.broken = False
        """The body ends early or in a fault."""

    async def read(self, signals: DownloadSignals | None, *, fail_on_dataloss: bool) -> bytes:
        reply = self._reply
        try:
            if 300 <= reply.status < 400 and "Location" in reply.headers:
                async with asyncio.timeout(_REDIRECT_BODY_SECONDS):
                    await self._read(signals)
            else:
                await self._read(signals)
        except (aiohttp.ClientError, HttpProcessingError, FetchError, OSError) as error:
            # A compressed stream that has come to its end is whole, whatever length was promised.
            self.broken = not (self.decoder and self.decoder.complete)
            if self.broken and fail_on_dataloss and reply.status < 300:
                if isinstance(error, FetchError | TimeoutError):
                    raise
                cause = "the body is cut short"
                raise FetchDataLossError("bad-response", cause, retry=True) from None
        body = b"".join(self._pieces)
        return body[: self._limit] if self.truncated else body

    async def _read(self, signals: DownloadSignals | None) -> None:
        content, decoder, received = self._reply.content, self.decoder, 0
        keep = self._file.write if self._file else self._pieces.append
        while not (signals and signals.stop) and (chunk := await content.readany()):
            if signals:
                signals.bytes_received(chunk)
            received += len(chunk)
            for piece in decoder.decode(chunk) if decoder else (chunk,):
                keep(piece)
                self._size += len(piece)
                if 0 < self._limit < self._size and self._is_over_limit():
                    self.truncated = True
                    return
            if self._limit and received > self._limit + _SPARE_BYTES:
                break  # What keeps coming unpacks to nothing.
        if decoder and received and not decoder.complete and not (signals and signals.stop):
            self.broken = True
            if not self._size:
                raise FetchError("bad-response", "the compressed body is cut short", retry=True)

    def _is_over_limit(self) -> bool:
        if self._sitemaps:
            self._sitemaps = False
            self._pieces[:] = [b"".join(self._pieces)]
            self._limit = size_limit(self._pieces[0], self._limit)
        return self._size > self._limit


def readable_robots(body: bytes, reader: BodyReader, limit: int) -> bytes:
    """Return a robots.txt as text. One that cannot be decoded must not pass for an empty one."""
    broken, unknown = reader.broken, reader.decoder is not None and reader.decoder.unknown
    # A file that was stored compressed may be served with no label, or with one too few.
    for _ in range(3):
        if coding := next((name for key, name in _PACKED.items() if body.startswith(key)), None):
            decoder, unpacked = BodyDecoder([coding], limit), b""
            for piece in decoder.decode(body):
                if len(unpacked := unpacked + piece) > limit:
                    break
            body, broken = unpacked[:limit], broken or not (decoder.complete or unpacked[limit:])
    is_text = read_bom(body)[0] or (_READABLE.search(body) and not _BINARY.search(body))
    if broken or body.startswith(tuple(_PACKED)) or (unknown and not is_text):
        raise FetchError("bad-response", "robots.txt cannot be decoded", retry=True)
    return body
