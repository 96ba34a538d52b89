"""Decodes Content-Encoding as browsers do, a bounded piece at a time."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import brotli

from webmine.errors import FetchError
from webmine.utils.compression import zstd

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_PIECE_BYTES = 256 * 1024
_MOST_LAYERS = 5
_MOST_STREAMS = 10_000
_GZIP_TRAILER_BYTES = 8


class _Layer(ABC):
    complete = False
    """Whether the data so far ends where a stream does, or in bytes that are no stream."""

    @abstractmethod
    def decode(self, data: bytes) -> Iterator[bytes]: ...


class _Brotli(_Layer):
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self._taken: list[bytes] = []
        self._size = 0

    def decode(self, data: bytes) -> Iterator[bytes]:
        try:
            yield from self._unpack(data)
        except brotli.error:
            yield from self._up_to_the_end(data)
            if not self._size:
                raise
        if not self.complete:
            self._taken.append(data)

    def _up_to_the_end(self, data: bytes) -> Iterator[bytes]:
        """Start again and take *data* byte by byte: the library fails on bytes after the end."""
        self._stream, given, self._size = brotli.Decompressor(), self._size, 0
        for part in chain(self._taken, (data[at : at + 1] for at in range(len(data)))):
            for piece in self._unpack(part):
                if self._size > given:
                    yield piece[given - self._size :]

    def _unpack(self, data: bytes) -> Iterator[bytes]:
        while not self.complete:
            piece = self._stream.process(data, output_buffer_limit=_PIECE_BYTES)
            self.complete, data = self._stream.is_finished(), b""
            if not piece:
                return
            self._size += len(piece)
            yield piece


class _Streams(_Layer):
    """A coding whose streams may follow one another. Whatever else follows one is ignored."""

    def __init__(self) -> None:
        self._stream: Any = None
        self._streams = 0
        self._held = b""
        self._over = False

    @abstractmethod
    def _open(self, data: bytes) -> tuple[Any, int] | None:
        """Return a decompressor and where its input starts, or None if no stream follows.

        Raises IndexError if more data is needed to tell.
        """

    def decode(self, data: bytes) -> Iterator[bytes]:
        while not self._over:
            if self._stream is None:
                data, self._held = self._held + data, b""
                try:
                    opened = self._open(data)
                except IndexError:
                    self._held = data[:_PIECE_BYTES]
                    return
                self._streams += 1
                if opened is None or self._streams > _MOST_STREAMS:
                    self._over, self.complete = True, opened is None
                    return
                self._stream, data, self.complete = opened[0], data[opened[1] :], False
            stream = self._stream
            piece = stream.decompress(data, _PIECE_BYTES)
            data = getattr(stream, "unconsumed_tail", b"")
            if stream.eof:
                self._stream, data, self.complete = None, stream.unused_data, True
            yield piece
            if len(piece) < _PIECE_BYTES and not data:
                return


class _Gzip(_Streams):
    """Browsers check no gzip trailer, and zlib insists on it, so the header is skipped here."""

    def _open(self, data: bytes) -> tuple[Any, int] | None:
        at = _GZIP_TRAILER_BYTES if self._streams else 0
        if bytes((data[at], data[at + 1])) != GZIP_MAGIC:
            if self._streams:
                return None
            raise zlib.error("not gzip")
        flags, at = data[at + 3], at + 10
        if flags & 4:  # Extra fields
            at += 2 + data[at] + 256 * data[at + 1]
        for text in (8, 16):  # A file name and a comment
            if flags & text:
                at = data.find(0, at) + 1 or len(data)
        at += flags & 2  # The header's checksum
        if at >= len(data):
            raise IndexError(at)
        return zlib.decompressobj(-zlib.MAX_WBITS), at


class _Deflate(_Streams):
    def _open(self, data: bytes) -> tuple[Any, int] | None:
        if self._streams:
            return None
        wrapped = (data[0] * 256 + data[1]) % 31 == 0 and data[0] & 15 == zlib.DEFLATED
        return zlib.decompressobj(-zlib.MAX_WBITS), 2 if wrapped else 0


class _Zstd(_Streams):
    def _open(self, data: bytes) -> tuple[Any, int] | None:
        skippable = data[3] == 0x18 and data[1:3] == b"\x2a\x4d"
        if self._streams and not (skippable or data.startswith(ZSTD_MAGIC)):
            return None
        return zstd.ZstdDecompressor(), 0


_LAYERS: dict[str, type[_Layer]] = {
    "gzip": _Gzip,
    "x-gzip": _Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstd,
}


class BodyDecoder:
    """Undoes the codings that Content-Encoding headers list, and passes over unknown ones.

    No layer may unpack to more than *most* bytes (0: any number), even if the next yields nothing.
    """

    def __init__(self, headers: Iterable[str], most: int) -> None:
        names = [name.strip().lower() for header in headers for name in header.split(",")]
        self.unknown = [name for name in names if name not in (*_LAYERS, "", "identity", "none")]
        self._layers = [_LAYERS[name]() for name in reversed(names) if name in _LAYERS]
        self._most = most
        self._between = 0

    def __bool__(self) -> bool:
        return bool(self._layers)

    @property
    def complete(self) -> bool:
        return self._layers[-1].complete

    def decode(self, data: bytes) -> Iterator[bytes]:
        if len(self._layers) > _MOST_LAYERS:
            raise FetchError("bad-response", f"compressed more than {_MOST_LAYERS} times")
        try:
            yield from self._through(0, data)
        except (zlib.error, zstd.ZstdError, brotli.error):
            raise FetchError("bad-response", "the body is wrongly compressed", retry=True) from None

    def _through(self, depth: int, data: bytes) -> Iterator[bytes]:
        pieces = self._layers[depth].decode(data)
        if depth + 1 == len(self._layers):
            yield from pieces
            return
        for piece in pieces:
            self._between += len(piece)
            if 0 < self._most * len(self._layers) < self._between:
                raise FetchError("bad-response", "an inner coding unpacks to too much")
            yield from self._through(depth + 1, piece)
