"""The download handler for file: URLs.

A symbolic link becomes a redirect to its target. So the scope applies to the target, no file is
read under two names, and link loops end.
"""

from __future__ import annotations

import asyncio
import errno
import os
import stat
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.http import Request, Response

from webmine.config import fetch_config
from webmine.errors import FetchError
from webmine.handlers import listings
from webmine.parse.sitemaps import size_limit
from webmine.urls.normalize import host_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_STATUS = {
    errno.ENOENT: 404,
    errno.ENOTDIR: 404,
    errno.ELOOP: 404,
    errno.ENAMETOOLONG: 404,
    errno.EACCES: 403,
    errno.EPERM: 403,
}


class FileHandler:
    """The Scrapy download handler for local files and folders."""

    lazy = True

    def __init__(self, settings: Mapping[str, Any]) -> None:
        settings = fetch_config(settings)
        self._timeout: float = settings["DOWNLOAD_TIMEOUT"]
        self._max_size: int = settings["DOWNLOAD_MAXSIZE"]
        self._hidden: bool = settings["WEBMINE_LIST_HIDDEN"]
        # A network mount that hangs must not take the threads that write to the database.
        self._readers = ThreadPoolExecutor(8, thread_name_prefix="webmine-file")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> FileHandler:
        return cls(crawler.settings)

    async def download_request(self, request: Request) -> Response:
        if host_of(request.url):
            raise FetchError("bad-request", "file: reads this machine only; mount the share")
        reading = asyncio.get_running_loop().run_in_executor(self._readers, self._read, request)
        try:
            return await asyncio.wait_for(reading, self._timeout or None)
        except TimeoutError:
            raise FetchError("timeout", f"not read after {self._timeout:g} s", retry=True) from None
        except OSError as error:
            if error.errno in _STATUS:
                return listings.status(request, _STATUS[error.errno])
            raise FetchError("unreadable", error.strerror or "", retry=True) from None

    async def close(self) -> None:
        self._readers.shutdown(wait=False, cancel_futures=True)

    def _read(self, request: Request) -> Response:
        path = listings.path_of(request)
        real = os.path.realpath(path, strict=True)
        file = Path(os.fsdecode(real))
        status = file.stat()
        ending = b"/" if stat.S_ISDIR(status.st_mode) else b""
        if path != real.rstrip(b"/") + ending:
            folder = path.rpartition(b"/")[0] or b"/"
            # A relative target keeps the seed's own spelling of the folders above.
            target = real if b"//" in path else os.path.relpath(real, folder)
            return listings.moved(request, target.rstrip(b"/") + ending)
        if ending:
            return listings.listing(request, _names(real), hidden=self._hidden)
        if not stat.S_ISREG(status.st_mode):
            raise FetchError("not-a-file", "a pipe, a socket or a device")
        # Unlike the time of modification, ctime also moves when a copy keeps its old date.
        headers = listings.validators(f"{status.st_ctime_ns:x}-{status.st_size:x}", status.st_mtime)
        if listings.is_unchanged(request, headers):
            return listings.status(request, 304)
        # The flags hold even if a link or a pipe has taken the file's place since the check.
        with os.fdopen(os.open(real, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
            limit = request.meta.get("download_maxsize", self._max_size)
            if 0 < limit < status.st_size:
                limit = size_limit(stream.peek(), limit)
            size = min(status.st_size, limit + 1) if limit else status.st_size
            return listings.contents(request, stream.read(size) or b"", limit, headers)


def _names(folder: bytes) -> Iterator[bytes]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield entry.name + b"/"
            elif entry.is_symlink() or entry.is_file():
                yield entry.name
