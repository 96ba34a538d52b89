"""Loads one page in the browser and reads its rendered HTML."""

from __future__ import annotations

import asyncio
import re
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, Route
from scrapy.http import HtmlResponse, Request, Response
from scrapy.settings import BaseSettings
from scrapy_playwright.page import PageMethod

from webmine.config.agent import user_agent
from webmine.errors import FetchError
from webmine.frontier.politeness import retry_after_seconds
from webmine.handlers.logins import UNAUTHORIZED
from webmine.parse.encoding import decode
from webmine.parse.metadata import meta_name
from webmine.parse.tree import build_tree
from webmine.rendering import scripts
from webmine.rendering.browser import Browser, Tab
from webmine.rendering.resources import ResourceFetcher
from webmine.urls.normalize import origin_of, resolve
from webmine.urls.robots import agent_names

MAX_REQUESTS = 300
_OPENING_SECONDS = 60
_LONGEST_REST_SECONDS = 5
_POLL_SECONDS = 0.1
_QUIET_POLLS = 3
# A page that shows next to nothing is probably waiting for a timer.
_QUIET_POLLS_WHEN_EMPTY = 20
_EMPTY_CHARACTERS = 30
_ALLOW_ORIGIN = "access-control-allow-origin"
_FOR_SCRIPTS = ("content-type", "content-range", "link", "access-control-", "x-", "hx-")
_NOT_FORWARDED = ("user-agent", "accept-encoding", "content-length", "host", "sec-")
# The markup's validators say nothing of the data that its scripts load.
_STALE_HEADERS = ("ETag", "Last-Modified", "Content-Length")
_SHADOW_ROOT = re.compile(r"<template shadowrootmode=[^<>]*>")


class PageLoad:
    """The rendering of one fetched page.

    The browser is given the fetched body and may not navigate. A navigation becomes a redirect,
    which the frontier checks and queues like any other.
    """

    def __init__(
        self, fetched: Response, resources: ResourceFetcher, settings: BaseSettings
    ) -> None:
        self._fetched = fetched
        self._document = fetched.url.partition("#")[0]
        self._origin = origin_of(fetched.url)
        self._resources = resources
        self._settings = settings
        self._seconds: float = settings["WEBMINE_RENDER_TIMEOUT"]
        self._connections = asyncio.Semaphore(1 if settings["DOWNLOAD_DELAY"] else 6)
        self._loads: set[asyncio.Task[Any]] = set()
        self._requests = 0
        self._opened = False
        self._destination: str | None = None
        self._root_tag = self._markup = ""
        self._is_empty = True
        self._missing: str | None = None
        self._unauthorized = False
        self._rest_until = 0.0

    @property
    def retry_after(self) -> float:
        """The seconds that are left of a rest which the page's origin has asked for."""
        return max(self._rest_until - time.monotonic(), 0)

    async def render(self, browser: Browser) -> Response:
        try:
            async with browser.tab() as tab, asyncio.timeout(_OPENING_SECONDS) as self._deadline:
                request = Request(self._fetched.url, meta=self._meta(tab))
                with suppress(_PageRead):
                    await browser.download_request(request)
                tab.page = request.meta["playwright_page"]
                response = self._response()
                missing = self._is_empty and not self._destination and self._missing
        finally:
            for load in self._loads:
                load.cancel()
        if missing:
            # An empty shell must not replace the page that is stored.
            raise FetchError("render-incomplete", f"no answer for {missing}", retry=True)
        return response

    def _meta(self, tab: Tab) -> dict[str, Any]:
        return {
            "playwright": True,
            "playwright_page": tab.page,
            "playwright_context": tab.context,
            "playwright_context_kwargs": {
                "user_agent": user_agent(self._settings),
                "service_workers": "block",
                "accept_downloads": False,
            },
            "playwright_include_page": True,
            "playwright_page_init_callback": self._prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(self._read)],
        }

    async def _prepare(self, page: Page, request: Request) -> None:
        """Route the page's requests and start its timeout, which excludes browser start-up."""
        now = asyncio.get_running_loop().time()
        self._deadline.reschedule(now + self._seconds if self._seconds else None)
        await page.route("**", self._route)

    async def _read(self, page: Page) -> None:
        """Wait until nothing is loading and the text has stopped changing."""
        deadline = time.monotonic() + (self._seconds / 2 or 60)
        quiet, last = 0, None
        while not self._destination and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
            size, in_menus = map(int, (await page.evaluate(scripts.TEXT_SIZES)).split())
            state = (size, self._requests)
            quiet = quiet + 1 if state == last and size >= 0 and not self._loads else 0
            last = state
            self._is_empty = size - in_menus <= _EMPTY_CHARACTERS
            if quiet >= (_QUIET_POLLS_WHEN_EMPTY if self._is_empty else _QUIET_POLLS):
                break
        if not self._destination:
            limit = self._settings["DOWNLOAD_MAXSIZE"]
            self._root_tag = await page.evaluate(scripts.ROOT_TAG)
            self._markup = await page.evaluate(scripts.MARKUP, [self._document, limit])
        raise _PageRead

    def _response(self) -> Response:
        if self._destination:
            return self._fetched.replace(
                status=302, headers={"Location": self._destination}, body=b""
            )
        headers = self._fetched.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        for name in _STALE_HEADERS:
            headers.pop(name, None)
        lost = "".join(tag for tag in self._robots_tags() if tag not in self._markup)
        markup = f"<!doctype html>{self._root_tag}{lost}{_SHADOW_ROOT.sub('', self._markup)}"
        body, limit = markup.encode(errors="replace"), self._settings["DOWNLOAD_MAXSIZE"]
        flags = [*self._fetched.flags, "playwright", *["truncated"] * (0 < limit < len(body))]
        flags += [UNAUTHORIZED] * self._unauthorized
        return self._fetched.replace(
            cls=HtmlResponse,
            headers=headers,
            body=body[: limit or None],
            flags=flags,
            encoding="utf-8",
        )

    def _robots_tags(self) -> list[str]:
        """Return the fetched page's robots meta tags, which no script may lift."""
        tree = build_tree(self._fetched.body.decode(errors="replace"))
        tree.strip_tags(["noscript"])
        names = {"robots", *agent_names(self._settings)}
        return [each.html or "" for each in tree.css("meta") if meta_name(each.attributes) in names]

    async def _route(self, route: Route) -> None:
        request = route.request
        kind = request.resource_type
        is_data = kind in ("xhr", "fetch") and request.method in ("GET", "HEAD", "POST")
        # Preloaded data and a worker's imports have no type. Nor have icons and prefetches.
        if kind == "other" and request.method == "GET" and "sec-purpose" not in request.headers:
            is_data = request.headers.get("accept", "*/*") == "*/*"
        with suppress(PlaywrightError):  # The page may have been closed meanwhile.
            if request.is_navigation_request():
                await self._navigate(route)
            elif kind == "stylesheet":
                # Styles add no text, but scripts wait for them.
                await route.fulfill(content_type="text/css", body="")
            elif (is_data or kind == "script") and self._requests < MAX_REQUESTS:
                self._requests += 1
                load = asyncio.create_task(self._load(route))
                self._loads.add(load)
                load.add_done_callback(self._loads.discard)
            else:
                await route.abort()

    async def _navigate(self, route: Route) -> None:
        request = route.request
        if not self._opened:
            self._opened = True
            await route.fulfill(headers=self._page_headers(), body=self._fetched.body)
            return
        is_leaving = request.frame.parent_frame is None and request.method == "GET"
        if is_leaving and resolve(request.url) != self._document:
            self._destination = self._destination or request.url
        # "No content" leaves the page as it is, where an abort would show an error page.
        await route.fulfill(status=204)

    def _page_headers(self) -> dict[str, str]:
        headers = self._fetched.headers
        label = header_text(self._fetched, "Content-Type")
        encoding = decode(self._fetched.body, label, markup=True).encoding
        own = (each.decode("latin-1") for each in headers.getlist("Set-Cookie"))
        return {"content-type": f"text/html; charset={encoding}"} | self._cookie_header(*own)

    def _cookie_header(self, *own: str) -> dict[str, str]:
        """Return a Set-Cookie header with these cookies, and the crawl's CSRF tokens."""
        cookies = [*self._resources.csrf_cookies(self._document), *own]
        self._resources.note_cookies(cookies)
        return {"set-cookie": "\n".join(cookies)} if cookies else {}

    async def _load(self, route: Route) -> None:
        with suppress(PlaywrightError):
            try:
                response = await self._fetch(route)
            except (FetchError, ValueError) as error:
                if isinstance(error, FetchError) and error.retry:
                    self._note_missing(route)
                await route.abort()
                return
            if response.status >= 500 or response.status == 429:
                self._note_missing(route)
            self._unauthorized |= response.status == 401 and origin_of(response.url) == self._origin
            headers = _for_scripts(response)
            if origin_of(route.request.url) == self._origin:
                headers |= self._cookie_header()
            # The browser cannot see that a redirect led to another site, so check for it here.
            is_foreign = origin_of(response.url) != self._origin
            is_shared = headers.get(_ALLOW_ORIGIN) in ("*", self._origin)
            if is_foreign and not is_shared and route.request.resource_type != "script":
                await route.abort()
            else:
                await route.fulfill(status=response.status, headers=headers, body=response.body)

    def _note_missing(self, route: Route) -> None:
        if origin_of(url := route.request.url) == self._origin:
            self._missing = url

    async def _fetch(self, route: Route) -> Response:
        browser_request = route.request
        request = Request(
            resolve(browser_request.url),
            method=browser_request.method,
            headers={
                k: v for k, v in browser_request.headers.items() if not k.startswith(_NOT_FORWARDED)
            },
            body=browser_request.post_data_buffer,
            meta={"download_timeout": self._seconds / 3},
        )
        is_script = browser_request.resource_type == "script"
        fetch = self._resources.script if is_script else self._resources.fetch
        async with self._connections:
            if self.retry_after and origin_of(request.url) == self._origin:
                if self.retry_after > _LONGEST_REST_SECONDS:
                    return Response(request.url, 429)
                await asyncio.sleep(self.retry_after)
            response = await fetch(request, self._origin)
            # Error reports and statistics are posted, and have limits of their own.
            is_refused = response.status == 429 and request.method == "GET"
            if is_refused and origin_of(response.url) == self._origin:
                wait, date = (header_text(response, name) for name in ("Retry-After", "Date"))
                until = time.monotonic() + retry_after_seconds(wait, date)
                self._rest_until = max(self._rest_until, until)
            return response


def header_text(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("latin-1")


def _for_scripts(response: Response) -> dict[str, str]:
    """Return the headers that scripts read. Others would steer the browser."""
    names = (name.decode("latin-1").lower() for name in response.headers)
    return {
        name: header_text(response, name)
        for name in names
        if name.startswith(_FOR_SCRIPTS) and name != "x-content-type-options"
    }


class _PageRead(Exception):  # noqa: N818
    """Raised to stop scrapy-playwright from waiting for a load event that may never come."""
