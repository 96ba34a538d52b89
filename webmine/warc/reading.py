"""Reads WARC and ARC files as fetches."""

from __future__ import annotations

import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import BufferedReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from webmine.errors import FetchError, UsageError
from webmine.models import Fetch
from webmine.parse.directives import read_date
from webmine.urls.normalize import SCHEMES, path_and_query, resolve, resolve_page
from webmine.utils.codings import BodyDecoder
from webmine.utils.files import user_path
from webmine.warc import FRAMING_HEADERS, MISSING_FIELD, RENDERED_FIELD

_SUFFIXES = (".warc", ".warc.gz", ".arc", ".arc.gz")
_STARTS = (b"WARC/", b"filedesc://")
_DAMAGE = (
    *(ArchiveLoadFailed, StatusAndHeadersParserException, OSError, zlib.error),
    *(AttributeError, OverflowError),  # From warcio, on a missing field and on a huge length.
)
_PARTIAL, _NOT_MODIFIED = 206, 304
_EPOCH = datetime.fromtimestamp(0, UTC)


def archive_files(names: Sequence[str]) -> list[Path]:
    """Expand folders, and refuse anything that is no archive before a record is imported."""
    if not all(names):
        raise UsageError("A FILE is empty: name a WARC file, or . for this folder.")
    files = []
    for path in (user_path(name) for name in names):
        found = [path]
        if path.is_dir():
            found = sorted(p for p in path.rglob("*") if p.name.lower().endswith(_SUFFIXES))
        if not found:
            raise UsageError(f"{path} holds no .warc or .warc.gz file: name another folder.")
        files += found
    for path in files:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is a pipe or a device: save the archive to a file first.")
        try:
            with ExitStack() as stack:
                is_archive = _opened(path, stack).read(64).lstrip().startswith(_STARTS)
        except (OSError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise UsageError(f"Cannot read {path} ({cause}): name a WARC file.") from None
        if not is_archive:
            raise UsageError(f"{path} is not a WARC file: name a .warc or .warc.gz file.")
    return files


class _Unzipped(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        """warcio takes EOFError for a clean end. Short reads hand over all before the damage."""
        try:
            return self.read1(size or -1)
        except EOFError:
            raise OSError("it ends within a record") from None


def _opened(path: Path, stack: ExitStack) -> io.BufferedIOBase:
    # warcio unzips only files that were compressed record by record.
    file = stack.enter_context(path.open("rb"))
    is_zipped = file.peek(2).startswith(b"\x1f\x8b")
    return stack.enter_context(_Unzipped(fileobj=file)) if is_zipped else file


class ArchiveReader:
    """Reads the responses in WARC and ARC files, and counts the records that it skips."""

    def __init__(self, max_size: int) -> None:
        self.count = 0
        self.skipped: Counter[str] = Counter()
        self.damaged: list[str] = []
        self._max_size = max_size

    def fetches(self, paths: Sequence[Path]) -> Iterator[Fetch]:
        """Yield each response. Damage ends only that file, and is noted in ``damaged``."""
        for path in paths:
            before = self.count
            try:
                with ExitStack() as stack:
                    for record in ArchiveIterator(_opened(path, stack), arc2warc=True):
                        if fetch := self._read(record):
                            self.count += 1
                            yield fetch
            except _DAMAGE:
                self.damaged.append(f"{path} (after {self.count - before:,} answers)")

    def _read(self, record: Any) -> Fetch | None:
        if record.rec_type == "revisit":
            self.skipped["revisits"] += 1
        fields, http = record.rec_headers, record.http_headers
        is_missing = bool(fields.get_header(MISSING_FIELD))
        if record.rec_type not in ("response", "resource") and not is_missing:
            return None
        rendered = bool(fields.get_header(RENDERED_FIELD))
        try:
            target = fields.get_header("WARC-Target-URI") or ""
            url = resolve_page(target) if rendered else resolve(target)
            status = (404 if is_missing else 200) if http is None else int(http.get_statuscode())
            if not 200 <= status <= 999:
                raise ValueError(status)
        except ValueError:
            self.skipped["malformed"] += 1
            return None
        if not url.startswith(SCHEMES) or path_and_query(url) == "/robots.txt":
            return None
        if status in (_PARTIAL, _NOT_MODIFIED):
            self.skipped["without a whole body"] += 1
            return None
        headers = http.headers if http else [("Content-Type", record.content_type or "")]
        body = self._body(record)
        if body is None:
            self.skipped["malformed"] += 1
            return None
        return Fetch(
            url,
            status,
            _fetched_at(fields.get_header("WARC-Date")),
            [(name, value) for name, value in headers if name.lower() not in FRAMING_HEADERS],
            body[: self._max_size or None],
            truncated=0 < self._max_size < len(body) or bool(fields.get_header("WARC-Truncated")),
            rendered=rendered,
        )

    def _body(self, record: Any) -> bytes | None:
        http = record.http_headers
        coding = http.get_header("Content-Encoding", "").lower() if http else ""
        stream = record.content_stream()
        body: bytes | None
        if coding in ("br", "zstd") and coding not in BufferedReader.get_supported_decompressors():
            body = _decoded(stream, coding, self._max_size)
        else:
            body = stream.read(self._max_size + 1) if self._max_size else stream.read()
        while record.raw_stream.read(1 << 20):
            pass
        if getattr(record.raw_stream, "limit", 0):
            raise OSError("it ends within a record")
        return body


def _decoded(stream: Any, coding: str, limit: int) -> bytes | None:
    """Return a little over *limit* bytes at most (0: all), or None if nothing can be decoded.

    What comes before a cut or a fault is kept.
    """
    decoder, body = BodyDecoder([coding], limit), bytearray()
    try:
        while data := stream.read(1 << 16):
            for piece in decoder.decode(data):
                body += piece
                if 0 < limit < len(body):
                    return bytes(body)
    except FetchError:
        return bytes(body) or None
    return bytes(body)


def _fetched_at(stated: str | None) -> datetime:
    """The year 1 of an unset clock counts as 1970, and a date in the future as now."""
    date, now = read_date(stated), datetime.now(UTC)
    return max(date, _EPOCH) if date and date <= now + timedelta(days=1) else now
