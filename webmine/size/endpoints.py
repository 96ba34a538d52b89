"""Asks a live search engine, through OpenSearch or SearXNG's JSON API."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

import requests
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from webmine.config import Config
from webmine.config.agent import user_agent
from webmine.errors import UsageError, WebmineError
from webmine.size.keys import as_url
from webmine.utils.terminal import printable

MAX_ANSWER_BYTES = 16 * 1024**2

_SECONDS = 30
_PAGE_SIZE = 100
_ATTEMPTS = 3
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_PARAMETER = re.compile(r"\{([\w:]+)\??\}")


class EngineAnswer(NamedTuple):
    """The URLs and the hit count that a search engine returned for a query."""

    urls: list[str]
    total: int | None
    """The engine's own hit count, if it gives one."""
    unresponsive: tuple[str, ...] = ()
    """The engines behind a SearXNG that failed, so that results may be missing."""


class _Template(NamedTuple):
    url: str
    first_index: int = 1
    first_page: int = 1


class Endpoint:
    """A search engine at *address*: a URL template, an OpenSearch description or a front page."""

    def __init__(self, config: Config, address: str, language: str | None = None) -> None:
        try:
            parts = urlsplit(address)
        except ValueError:
            raise UsageError("An engine's address is not a URL: check its spelling.") from None
        self.name = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        self._address = address
        self._language = language
        self._delay = config["DOWNLOAD_DELAY"]
        self._next_turn = 0.0
        self._session = requests.Session()
        self._session.headers["User-Agent"] = user_agent(config)
        self._template = _Template(address) if "{searchTerms}" in address else self._discover()

    def search(self, query: str, limit: int) -> EngineAnswer:
        """Follow the result pages until the limit, or until one brings nothing new."""
        urls: dict[str, None] = {}
        unresponsive: set[str] = set()
        total, read, page = None, 0, 0
        while len(urls) < limit and (page == 0 or total is None or read < total):
            answer = self._result_page(self._url(query, read, page, min(limit, _PAGE_SIZE)))
            unresponsive.update(answer.unresponsive)
            total = answer.total if total is None else total
            if not answer.urls or all(url in urls for url in answer.urls):
                break
            urls.update(dict.fromkeys(answer.urls))
            read, page = read + len(answer.urls), page + 1
        return EngineAnswer(list(urls)[:limit], total, tuple(sorted(unresponsive)))

    def _result_page(self, url: str) -> EngineAnswer:
        """SearXNG answers 200 with no results when its engines fail, so ask again, more slowly."""
        answer = self._read(self._get(url))
        for attempt in range(1, _ATTEMPTS):
            if answer.urls or not answer.unresponsive:
                break
            self._next_turn += self._delay * 2**attempt
            answer = self._read(self._get(url))
        return answer

    def _url(self, query: str, read: int, page: int, count: int) -> str:
        values = {
            "searchTerms": quote(query, safe=""),
            "count": count,
            "startIndex": self._template.first_index + read,
            "startPage": self._template.first_page + page,
            "language": quote(self._language or "*"),
            "inputEncoding": "UTF-8",
            "outputEncoding": "UTF-8",
        }
        return _PARAMETER.sub(lambda match: str(values.get(match[1], "")), self._template.url)

    def _discover(self) -> _Template:
        address, body = self._address, self._get(self._address)
        root = _xml(body)
        if root is None or etree.QName(root).localname == "html":
            page = LexborHTMLParser(body.decode(errors="replace"))
            link = page.css_first('link[rel~="search"][href]')
            if link is None or page.css_first('meta[name="generator"][content^="searx" i]'):
                return self._searxng()
            address = self._on_same_host(urljoin(address, link.attributes["href"] or ""))
            root = _xml(self._get(address))
        for url in [] if root is None else root.iterfind("{*}Url"):
            if url.get("type") in _FEED_TYPES and "{searchTerms}" in url.get("template", ""):
                offsets = (_number(url.get(name)) for name in ("indexOffset", "pageOffset"))
                template = self._on_same_host(urljoin(address, url.get("template", "")))
                return _Template(template, *(1 if each is None else each for each in offsets))
        raise WebmineError(
            f"{self.name} describes no search with RSS or Atom results: give a template "
            "instead, such as https://HOST/opensearch?q={searchTerms}&start={startIndex}."
        )

    def _searxng(self) -> _Template:
        parts = urlsplit(self._address)
        chosen = dict(parse_qsl(parts.query))
        options = ({"language": self._language} if self._language else {}) | chosen
        options = {key: value for key, value in options.items() if key not in ("q", "pageno")}
        query = urlencode(options | {"format": "json"}) + "&q={searchTerms}&pageno={startPage}"
        path = parts.path.rstrip("/").removesuffix("/search") + "/search"
        return _Template(parts._replace(path=path, query=query, fragment="").geturl())

    def _on_same_host(self, url: str) -> str:
        """An engine's answer must not send requests to a host that the user did not name."""
        if as_url(url) is None or urlsplit(url).hostname != urlsplit(self._address).hostname:
            raise WebmineError(
                f"{self.name} refers to another host: to ask there, give {url} as the engine."
            )
        return url

    def _get(self, url: str) -> bytes:
        def check_redirect(response: requests.Response, **_: Any) -> None:
            if response.is_redirect:
                self._on_same_host(urljoin(response.url, response.headers["Location"]))

        time.sleep(max(0.0, self._next_turn - time.monotonic()))
        hooks: dict[str, Callable[..., None]] = {"response": check_redirect}
        try:
            with self._session.get(url, timeout=_SECONDS, stream=True, hooks=hooks) as response:
                if not response.ok:
                    raise WebmineError(self._refusal(response.status_code, url))
                return self._body(response)
        except (OSError, ValueError) as error:
            raise WebmineError(
                f"{self.name} gave no answer ({type(error).__name__}): check the address."
            ) from None
        finally:
            self._next_turn = time.monotonic() + self._delay

    def _body(self, response: requests.Response) -> bytes:
        body, deadline = bytearray(), time.monotonic() + _SECONDS
        for chunk in response.iter_content(1024):
            body += chunk
            if len(body) > MAX_ANSWER_BYTES or time.monotonic() > deadline:
                raise WebmineError(
                    f"{self.name} sent more than 16 MiB, or for more than {_SECONDS} seconds: "
                    "check that it is a search engine."
                )
        return bytes(body)

    def _refusal(self, status: int, url: str) -> str:
        advice = "check the address"
        if status == 429:
            advice = "ask more slowly with --delay"
        elif status == 403 and "format=json" in url:
            advice = "a SearXNG needs json among search.formats in its settings.yml"
        return f"{self.name} answered HTTP {status}: {advice}."

    def _read(self, body: bytes) -> EngineAnswer:
        answer = _from_json(body) if body.lstrip().startswith(b"{") else _from_feed(body)
        if answer is None:
            raise WebmineError(
                f"{self.name} did not answer with RSS, Atom or JSON results: check the address."
            )
        return answer._replace(urls=[url for url in map(as_url, answer.urls) if url])


def _from_json(body: bytes) -> EngineAnswer | None:
    try:
        data = json.loads(body)
        urls = [str(each["url"]) for each in data["results" if "results" in data else "hits"]]
        failed = [
            ": ".join(map(str, each)) if isinstance(each, list) else str(each)
            for each in data.get("unresponsive_engines") or ()
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    # SearXNG says 0 when it has no count.
    total = _number(data.get("total", data.get("number_of_results") or None))
    return EngineAnswer(urls, total, tuple(printable(each[:80]) for each in failed))


def _from_feed(body: bytes) -> EngineAnswer | None:
    root = _xml(body)
    if root is None or etree.QName(root).localname not in ("rss", "feed", "RDF"):
        return None
    urls = []
    for item in root.iter("{*}item", "{*}entry"):
        links = [
            each for each in item.iterfind("{*}link") if each.get("rel") in (None, "alternate")
        ]
        urls += [link.get("href") or link.text or "" for link in links[:1]]
    return EngineAnswer(urls, _number(root.findtext(".//{*}totalResults")))


def _xml(body: bytes) -> Any:
    try:
        return etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return None


def _number(value: object) -> int | None:
    try:
        return max(0, int(float(str(value))))
    except (ValueError, OverflowError):
        return None
