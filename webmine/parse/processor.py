"""The CPU-bound work on one response, which runs in a parser process."""

from __future__ import annotations

import logging
from collections.abc import Sequence

from cachetools import LRUCache
from xxhash import xxh3_64_digest

from webmine.config import Config
from webmine.dedup.minhash import sketch_in_stages
from webmine.errors import ParseError
from webmine.frontier.outcome import BROKEN, REDIRECT, SITEMAP
from webmine.language import LanguageGuess, language_model
from webmine.models import Fetch, compress
from webmine.parse.directives import RobotsOverride
from webmine.parse.error_pages import error_page
from webmine.parse.links import LinkReader
from webmine.parse.registry import Parsers
from webmine.parse.results import Parsed, ParseOptions, ParseResult
from webmine.parse.sitemaps import read_sitemap, sitemap_kind, warn_of_cut
from webmine.urls.fingerprints import text_fingerprint
from webmine.urls.normalize import route_of, url_id
from webmine.utils.stages import Staged

logger = logging.getLogger(__name__)

_AS_PARSED = (
    *("title", "text", "full_text", "content_type", "date"),
    *("encoding", "encoding_source", "noarchive", "meta"),
    *("headline", "author", "published", "description", "license", "opted_out", "headings"),
    *("teaser_share", "tags", "defined_terms"),
)
_SHORT_TEXT = 300
_RECENT_TEXTS = 1000
_LONGEST_RECENT_TEXT = 100_000

_TextAnalysis = tuple[LanguageGuess | None, bytes | None]


class PageProcessor:
    """Parses a response, identifies its language and computes its MinHash sketch."""

    def __init__(self, config: Config, options: ParseOptions) -> None:
        self._parsers = Parsers(config)
        self._links = LinkReader(config)
        self._override = RobotsOverride(config["WEBMINE_IGNORE_ROBOTS_META"])
        self._model = language_model(config["WEBMINE_LANGUAGE_MODEL"]) if options.language else None
        self._wanted: str | None = config["WEBMINE_LANGUAGE"]
        self._sketches = options.sketch
        self._traps = bool(config["WEBMINE_TRAP_PAGES"])
        self._recent: LRUCache[bytes, _TextAnalysis] = LRUCache(_RECENT_TEXTS)

    def analyse(self, fetch: Fetch, listed: bool) -> ParseResult:
        """Process one response.

        A feed or a list of URLs is a sitemap only if it was *listed* as one, or as a seed.
        """
        return self.analyse_all([(fetch, listed)])[0]

    def analyse_all(self, tasks: Sequence[tuple[Fetch, bool]]) -> list[ParseResult]:
        """Process responses side by side, a stage at a time.

        That takes a third less time for small pages, as each stage stays in the CPU's caches.
        """
        results = [ParseResult()] * len(tasks)
        running = {at: self._stages(*task) for at, task in enumerate(tasks)}
        while running:
            for at, stages in list(running.items()):
                try:
                    next(stages)
                except StopIteration as end:
                    results[at] = end.value
                    del running[at]
                except Exception as error:
                    url = tasks[at][0].url
                    logger.exception("An error in webmine or a plug-in, while processing %s:", url)
                    results[at] = ParseResult(failure=(BROKEN, ascii(error)))
                    del running[at]
        return results

    def _stages(self, fetch: Fetch, listed: bool) -> Staged[ParseResult]:
        body = compress(fetch.body)
        kind = sitemap_kind(fetch.body) if listed or _may_be_sitemap(fetch) else None
        if kind and (listed or kind in ("urlset", "index")):
            urls, detail = list(read_sitemap(fetch.body, fetch.url)), str(kind)
            if fetch.truncated:
                warn_of_cut(
                    fetch.url, f"it was cut at {len(fetch.body):,} bytes (DOWNLOAD_MAXSIZE)"
                )
                detail += ", cut short"
            return ParseResult(
                body, (SITEMAP, detail), signature=xxh3_64_digest(fetch.body), sitemap=urls
            )
        yield
        try:
            parsed = yield from self._parsers.parse_in_stages(fetch)
        except ParseError as error:
            return ParseResult(body, (error.reason, error.detail))
        yield
        if failure := error_page(fetch, parsed):
            return ParseResult(body, failure)
        self._override.apply(parsed, fetch.url)
        base = self._links.base_of(parsed, fetch.url)
        target = self._links.url_of(parsed.redirect, base)
        # An empty page that reloads itself waits for its cookie to come back.
        is_cookie_check = not (parsed.full_text or parsed.title) and fetch.header("set-cookie")
        # A page that also links elsewhere, such as a choice of languages, is more than a stub.
        if (
            target
            and (is_cookie_check or url_id(fetch.url) != url_id(target))
            and url_id(target) == self._links.read(parsed, base)[0].targets
        ):
            return ParseResult(body, (REDIRECT, "a refresh or a script"), target)
        return (yield from self._of_page(fetch, parsed, base, body))

    def _of_page(self, fetch: Fetch, parsed: Parsed, base: str, body: bytes) -> Staged[ParseResult]:
        yield
        links, bad_links = self._links.read(parsed, base)
        excluded = "noindex" if parsed.noindex else "garbled" if parsed.garbled else None
        page = {name: getattr(parsed, name) for name in _AS_PARSED}
        canonical = self._links.url_of(parsed.canonical, base)
        if route_of(fetch.url) and not route_of(canonical or ""):
            canonical = None  # The application's shell names it for all routes alike.
        page |= {"canonical": canonical, "excluded": excluded}
        yield
        signature = xxh3_64_digest(f"{parsed.title}\n{parsed.text}".encode())
        guess, minhash = yield from self._of_text(parsed, signature)
        if self._model and guess and guess.is_doubtful and len(parsed.text) < _SHORT_TEXT:
            guess = guess.in_context(
                self._model.identify(parsed.full_text), parsed.declared_language
            )
        yield
        return ParseResult(
            body,
            page=page,
            links=links,
            bad_links=bad_links,
            signature=signature,
            fingerprint=text_fingerprint(fetch.url, parsed.full_text) if self._traps else None,
            language=(guess.language, guess.confidence) if guess else None,
            wanted_confidence=guess.confidence_for(self._wanted) if guess and self._wanted else 0.0,
            sketch=None if excluded else minhash,
        )

    def _of_text(self, parsed: Parsed, signature: bytes) -> Staged[_TextAnalysis]:
        """Sites serve many exact copies, such as untranslated pages, and these share the work."""
        if (found := self._recent.get(signature)) is None:
            guess = self._model.identify(parsed.text) if self._model else None
            yield
            staged = sketch_in_stages(parsed.text, parsed.title)
            found = guess, (yield from staged) if self._sketches else None
            if len(parsed.text) <= _LONGEST_RECENT_TEXT:
                self._recent[signature] = found
        return found


def _may_be_sitemap(fetch: Fetch) -> bool:
    head = fetch.body[:2048]
    return head.startswith(b"\x1f\x8b") or b"urlset" in head or b"sitemapindex" in head
