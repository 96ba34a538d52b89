"""The download handler for ftp:, on ftplib in threads."""

from __future__ import annotations

import asyncio
import ftplib
import posixpath
import re
import socket
from base64 import b64decode
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from scrapy.http import Request, Response

from webmine.config import fetch_config
from webmine.errors import FetchError
from webmine.handlers import listings
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.connections import bind_address
from webmine.handlers.http import HttpHandler
from webmine.parse.directives import read_date
from webmine.parse.sitemaps import size_limit
from webmine.urls.normalize import host_of

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

# Many servers refuse a client's third connection.
CONNECTIONS_PER_HOST = 2
_MAX_LISTING_BYTES = 256 * 1024**2
_DENIED = re.compile("permission|denied", re.IGNORECASE)


class FtpHandler:
    """The Scrapy download handler for FTP, with a small connection pool for each host."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._settings = fetch_config(crawler.settings)
        self._guard = AddressGuard.of(crawler)
        self._headers = HttpHandler.from_crawler(crawler).headers
        self._threads = ThreadPoolExecutor(16, thread_name_prefix="webmine-ftp")
        self._idle: dict[str, list[_FtpConnection]] = defaultdict(list)
        self._slots: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(CONNECTIONS_PER_HOST)
        )

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> FtpHandler:
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        if re.search(b"[\r\n]", listings.path_of(request)):
            raise FetchError("bad-request", "FTP cannot name a file with a line break")
        seconds = self._settings["DOWNLOAD_TIMEOUT"]
        try:
            async with self._slots[host_of(request.url)], asyncio.timeout(seconds or None):
                return await self._download(request)
        except TimeoutError:
            raise FetchError("timeout", f"not done after {seconds:g} s", retry=True) from None
        except ftplib.all_errors as error:
            cause = getattr(error, "strerror", None) or str(error)[:200] or "the server hung up"
            whole_host = isinstance(error, ConnectionRefusedError)
            raise FetchError("connection", cause, retry=True, host_wide=whole_host) from None

    async def close(self) -> None:
        for connections in self._idle.values():
            for connection in connections:
                connection.disconnect()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _download(self, request: Request) -> Response:
        url, host = urlsplit(request.url), host_of(request.url)
        while self._idle[host]:
            with suppress(*ftplib.all_errors):  # Servers drop idle connections.
                return await self._request(self._idle[host].pop(), request)
        seed = request.meta.get("webmine_seed", False)
        addresses = await self._guard.addresses(url.hostname or "", seed)
        connection = _FtpConnection(
            addresses, url.port or ftplib.FTP_PORT, self._login(host), self._settings
        )
        return await self._request(connection, request)

    async def _request(self, connection: _FtpConnection, request: Request) -> Response:
        try:
            loop = asyncio.get_running_loop()
            response = await loop.run_in_executor(self._threads, connection.download, request)
        except BaseException:
            connection.disconnect()
            raise
        if connection.ftp.sock:
            self._idle[host_of(request.url)].append(connection)
        return response

    def _login(self, host: str) -> tuple[str, str]:
        basic = self._headers.of_host(f"ftp://{host}").get("Authorization", "")
        if not basic.startswith("Basic "):
            return self._settings["FTP_USER"], self._settings["FTP_PASSWORD"]
        user, _, password = b64decode(basic[6:]).decode("latin-1").partition(":")
        return user, password


class _FtpConnection:
    """One control connection. Latin-1 carries every name's bytes unchanged.

    ftplib opens data connections to the control connection's address, whichever one the server
    names, so the address guard holds for them too.
    """

    def __init__(self, addresses: list[str], port: int, login: tuple[str, str], settings: Any):
        self.ftp = ftplib.FTP(timeout=settings["DOWNLOAD_TIMEOUT"] or None, encoding="latin-1")
        self.ftp.source_address = bind_address(settings.get("DOWNLOAD_BIND_ADDRESS"))
        self._addresses, self._port, self._login = addresses, port, login
        self._max_size: int = settings["DOWNLOAD_MAXSIZE"]
        self._hidden: bool = settings["WEBMINE_LIST_HIDDEN"]
        self._data: socket.socket | None = None
        self._home = ""

    def disconnect(self) -> None:
        """Close both sockets, which also unblocks a thread that is waiting on them."""
        for connection in filter(None, (self._data, self.ftp.sock)):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.ftp.close()

    def download(self, request: Request) -> Response:
        if not self.ftp.sock:
            self._log_in()
        path = listings.path_of(request).decode("latin-1")
        try:
            return self._folder(request, path) if path.endswith("/") else self._file(request, path)
        except ftplib.error_perm as refusal:
            if not path.endswith("/") and self._try(f"CWD {path}"):
                return listings.moved(request, posixpath.basename(path).encode("latin-1") + b"/")
            if self._is_below_home(path):
                return listings.moved(request, (self._home + path).encode("latin-1"))
            is_denied = _DENIED.search(str(refusal)) or self._try(f"SIZE {path}")
            return listings.status(request, 403 if is_denied else 404)

    def _is_below_home(self, path: str) -> bool:
        """To RFC 1738 and curl, a path starts in the folder where the login lands."""
        if not self._home or path.startswith(f"{self._home}/"):
            return False
        return any(self._try(f"{command} {self._home}{path}") for command in ("CWD", "SIZE"))

    def _log_in(self) -> None:
        for address in self._addresses:
            try:
                self.ftp.connect(address, self._port)
                break
            except OSError:
                if address == self._addresses[-1]:
                    raise
        try:
            self.ftp.login(*self._login)
        except (ftplib.error_perm, ValueError) as error:
            is_own_fault = isinstance(error, ftplib.error_perm) and str(error).startswith("500")
            refusal = "the server refused it: set WEBMINE_BASIC_AUTH for ftp://HOST"
            detail = f"the server failed: {str(error)[:100]!r}" if is_own_fault else refusal
            raise FetchError("login", detail, host_wide=True) from None
        self._try("OPTS UTF8 ON")
        self._try("OPTS MLST type;unique;")
        self.ftp.voidcmd("TYPE I")
        with suppress(ftplib.error_perm):
            self._home = home.rstrip("/") if (home := self.ftp.pwd()).startswith("/") else ""

    def _file(self, request: Request, path: str) -> Response:
        stamp = self._try(f"MDTM {path}")[4:18]
        headers = {}
        if modified := read_date(f"{stamp[:8]}T{stamp[8:]}"):
            size = self._try(f"SIZE {path}")[4:]
            version = f"{stamp}-{size if size.isdecimal() else ''}"
            headers = listings.validators(version, modified.timestamp())
        if listings.is_unchanged(request, headers):
            return listings.status(request, 304)
        limit = request.meta.get("download_maxsize", self._max_size)
        body = self._read(f"RETR {path}", limit)
        if 0 < limit < len(body):
            limit = size_limit(body, limit)
        return listings.contents(request, body, limit, headers)

    def _folder(self, request: Request, path: str) -> Response:
        self.ftp.cwd(path)
        real = self.ftp.pwd().rstrip("/") + "/"
        if real != path and real.startswith("/"):
            return listings.moved(request, real.encode("latin-1"))
        try:
            names = self._typed_names(path)
        except ftplib.error_perm:
            names = self._plain_names()
        real_names = (name for name in names if name.rstrip(b"/") not in (b"", b".", b".."))
        return listings.listing(request, real_names, hidden=self._hidden)

    def _plain_names(self) -> list[bytes]:
        """LIST has no standard form. A folder that it does not show is found out as a file."""
        names = [posixpath.basename(name.rstrip(b"/")) for name in self._lines("NLST")]
        folders: set[bytes] = set()
        # Asked for as a file, node.js would be skipped for its suffix.
        with suppress(ftplib.error_perm, ftplib.error_temp):
            folders = {e.split(None, 8)[-1] for e in self._lines("LIST") if e.startswith(b"d")}
        return [name + b"/" * (name in folders) for name in names]

    def _typed_names(self, path: str) -> list[bytes]:
        entries = [line.partition(b" ") for line in self._lines("MLSD")]
        folder = PurePosixPath(path)
        # A subfolder that is the same as a folder above it is a symbolic link's loop.
        above = {_unique(self._try(f"MLST {each}")) for each in (folder, *folder.parents)} - {None}
        names = []
        for raw_facts, _, name in entries:
            facts = raw_facts.decode("latin-1").lower()
            if "type=dir;" in facts:
                names += [] if _unique(raw_facts.decode("latin-1")) in above else [name + b"/"]
            elif "type=cdir;" not in facts and "type=pdir;" not in facts:
                names.append(name)
        return names

    def _lines(self, command: str) -> list[bytes]:
        return self._read(command, _MAX_LISTING_BYTES).splitlines()

    def _read(self, command: str, limit: int) -> bytes:
        """Return a transfer's bytes, stopping once there are more than *limit*."""
        body = bytearray()
        with self.ftp.transfercmd(command) as self._data:
            while chunk := self._data.recv(1 << 16):
                body += chunk
                if 0 < limit < len(body):
                    limit = size_limit(bytes(body), limit)
                if 0 < limit < len(body):
                    self.disconnect()  # Servers answer ABOR in too many ways.
                    return bytes(body)
        self.ftp.voidresp()
        return bytes(body)

    def _try(self, command: str) -> str:
        """Return the reply to a command that a server may refuse, or "" if it does."""
        try:
            return self.ftp.sendcmd(command)
        except ftplib.error_perm:
            return ""


def _unique(facts: str) -> str | None:
    match = re.search(r"(?i)\bunique=([^;]+);", facts)
    return match[1] if match else None
