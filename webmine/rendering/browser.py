"""The Chromium life cycle: lazy start, recycling, and clean-up of its processes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

import psutil
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

from webmine.errors import WebmineError
from webmine.rendering.chromium import find_chromium

if TYPE_CHECKING:
    from scrapy.crawler import Crawler


# The browser has no network of its own: whatever is not answered through its routes, such as a
# WebSocket, goes to a proxy whose name does not resolve.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://offline.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
_RESOURCE_LIMITS = ("--blink-settings=imagesEnabled=false", "--js-flags=--max-old-space-size=512")
_CLOSING_SECONDS = 10


@dataclass
class Tab:
    """A reusable browser page with its own context."""

    context: str = field(default_factory=lambda: uuid4().hex)
    page: Page | None = None


class Browser(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """scrapy-playwright's handler, with one driver and one Chromium that are not restarted."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.started_pages = 0
        self.open_pages = 0
        self.broken = False
        self._idle_tabs: list[Tab] = []
        self._processes: list[psutil.Process] = []
        self._mark = f"--webmine-browser={uuid4().hex}"
        self.process_request_headers = None
        self.config.target_closed_max_retries = 0
        chosen = self.config.launch_options
        self.config.launch_options = {
            "executable_path": find_chromium(crawler.settings),
            # Chromium refuses its sandbox to root.
            "chromium_sandbox": os.geteuid() != 0,
            "handle_sigint": False,
            **chosen,
            "args": [*chosen.get("args", ()), *_OFFLINE, *_RESOURCE_LIMITS, self._mark],
        }

    async def open(self) -> None:
        await self._launch()
        try:
            await self._maybe_launch_browser()
        except PlaywrightError as error:
            options = self.config.launch_options
            if options["chromium_sandbox"] and "sandbox" in error.message.lower():
                fix = "allow user namespaces, or do without: -s 'PLAYWRIGHT_LAUNCH_OPTIONS="
                fix += '{"chromium_sandbox": false}\''
                raise WebmineError(f"Chromium cannot start its sandbox here: {fix}.") from None
            raise WebmineError(
                f"{options['executable_path']} does not start ({error.message.splitlines()[0]}): "
                "name a working Chromium in WEBMINE_CHROMIUM."
            ) from None
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if self._mark in " ".join(child.cmdline()):
                    driver = child.parent()
                    self._processes += [child, driver] if driver.pid != os.getpid() else [child]

    @property
    def is_alive(self) -> bool:
        return not self.broken and hasattr(self, "browser") and self.browser.is_connected()

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        """Yield a tab. Opening one costs more than most pages do, so healthy tabs are reused."""
        tab = self._idle_tabs.pop() if self._idle_tabs else Tab()
        try:
            yield tab
            if tab.page and len(tab.page.context.pages) == 1:
                with suppress(PlaywrightError):
                    await tab.page.goto("about:blank", timeout=_CLOSING_SECONDS * 1000)
                    self._idle_tabs.append(tab)
        finally:
            if tab not in self._idle_tabs:
                await self._close_context(tab.context)

    async def _close_context(self, name: str) -> None:
        """Close a context and its pages, even one whose script never returns."""
        try:
            async with asyncio.timeout(_CLOSING_SECONDS):
                if wrapper := self.context_wrappers.get(name):
                    await wrapper.context.close()
        except Exception:
            self.broken = True

    async def close(self) -> None:
        family = set(self._processes)
        for process in self._processes:
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
        with suppress(Exception):
            await asyncio.wait_for(super().close(), _CLOSING_SECONDS)
        for process in family:
            with suppress(psutil.Error):
                process.kill()


class BrowserPool:
    """Hands out the current browser and recycles it. A replaced one finishes its pages first."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._lifetime: int = crawler.settings["WEBMINE_RENDER_RECYCLE"]
        self._slots = asyncio.Semaphore(crawler.settings["WEBMINE_RENDER_PAGES"] or 1)
        self._changing = asyncio.Lock()
        self._running: list[Browser] = []

    @asynccontextmanager
    async def acquire(self) -> AsyncIterator[Browser]:
        async with self._slots:
            async with self._changing:
                if not self._running or self._is_expired(self._running[-1]):
                    await self._close_expired()
                    self._running.append(Browser(self._crawler))
                    await self._running[-1].open()
                browser = self._running[-1]
                browser.started_pages += 1
                browser.open_pages += 1
            try:
                yield browser
            finally:
                browser.open_pages -= 1
                async with self._changing:
                    await self._close_expired()

    async def close(self) -> None:
        async with self._changing:
            while self._running:
                await self._running.pop().close()

    def _is_expired(self, browser: Browser) -> bool:
        return not browser.is_alive or 0 < self._lifetime <= browser.started_pages

    async def _close_expired(self) -> None:
        for browser in list(self._running):
            if self._is_expired(browser) and not browser.open_pages:
                self._running.remove(browser)
                await browser.close()
