"""``readseg``: what each batch holds, in the six parts of a Nutch segment."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from webmine.config import Config
from webmine.errors import ParseError
from webmine.models import Fetch, Link, Page
from webmine.nutch.crawldb import known_spelling, schedule_defaults
from webmine.nutch.datum import Datum, Status, datum_of, fetch_status
from webmine.nutch.layouts import one_line, record_text
from webmine.nutch.spool import sorted_by_url
from webmine.parse.encoding import decode
from webmine.parse.mediatypes import media_type
from webmine.parse.registry import Parsers
from webmine.store.database import CrawlDb
from webmine.store.inspection import FetchRecord, UrlSummary, unanswered, visits
from webmine.store.segments import Segment, batch_states
from webmine.urls.normalize import SCHEMES, resolve
from webmine.utils.terminal import printable

PARTS = {
    "content": "Content",
    "generate": "Crawl Generate",
    "fetch": "Crawl Fetch",
    "parse": "Crawl Parse",
    "parsedata": "ParseData",
    "parsetext": "ParseText",
}
"""Each part, as Nutch's flags name it, and its heading in ``readseg -get``."""

_DATUM_PARTS = ("generate", "fetch", "parse")


class Block(NamedTuple):
    """The text of one part of a segment, for one URL."""

    url: str
    part: str
    text: str


def listing(segments: Iterable[Segment]) -> Iterator[str]:
    def time(moment: datetime | None) -> str:
        return f"{moment.astimezone():%Y-%m-%dT%H:%M:%S}" if moment else "?"

    yield "NAME\t\tGENERATED\tFETCHER START\t\tFETCHER END\t\tFETCHED\tPARSED\n"
    for each in segments:
        fetched = "?" if each.state == "generated" and not each.fetched else each.fetched
        parsed = "?" if each.state in ("generated", "fetched") else each.parsed
        times = f"{time(each.fetch_start)}\t{time(each.fetch_end)}"
        yield f"{each.id}\t{each.generated}\t\t{times}\t{fetched}\t{parsed}\n"


def body_text(fetch: Fetch) -> str:
    """A dump stays UTF-8 text, so that grep does not take it for a binary file."""
    kind = media_type(fetch)
    markup = kind.endswith(("html", "xml"))
    if markup or kind.startswith("text/") or kind.endswith(("json", "javascript")):
        text = decode(fetch.body, fetch.content_type, markup=markup).text
        return printable(text.replace("\r\n", "\n"))
    return f"({len(fetch.body)} bytes of {one_line(kind)})"


class SegmentReader:
    """A reader of some batches, or of all if none is named."""

    def __init__(
        self, db: CrawlDb, config: Config, batches: Iterable[str], without: Collection[str] = ()
    ) -> None:
        self._db, self._config, self._batches = db, config, list(batches)
        self._parts = PARTS.keys() - set(without)
        self._defaults = schedule_defaults(db, config)
        batch_states(db, self._batches)
        self._unparsed = {
            key for key, each in batch_states(db).items() if each.state in ("generated", "fetched")
        }

    def dump(self) -> Iterator[str]:
        entries = ((each.url, _dumped(each)) for each in self._blocks(None))
        for number, (url, blocks) in enumerate(groupby(sorted_by_url(entries), lambda e: e[0])):
            yield f"\nRecno:: {number}\nURL:: {url}\n"
            # Every link gives its target the same block, and once is enough.
            yield from (text for text, _ in groupby(text for _, text in blocks))

    def get(self, typed: str) -> str:
        url = known_spelling(self._db, self._config, typed)
        blocks = list(self._blocks(url))
        return "".join(
            f"{heading}::\n{each.text}\n"
            for part, heading in PARTS.items()
            for each in blocks
            if each.part == part
        )

    def json_lines(self, typed: str | None = None) -> Iterator[str]:
        url = known_spelling(self._db, self._config, typed) if typed else None
        records = map(self._record, visits(self._db, self._batches, url))
        entries = sorted_by_url((each["url"], json.dumps(each) + "\n") for each in records)
        return (line for _, line in entries)

    def _record(self, visit: FetchRecord) -> dict[str, Any]:
        fetch, (page, _) = visit.fetch, self._parsed(visit)
        record: dict[str, Any] = {"url": fetch.url, "batch": fetch.batch}
        if "fetch" in self._parts:
            record |= {"status": fetch.status, "fetched_at": fetch.fetched_at.isoformat()}
        if "content" in self._parts:
            record |= {
                "headers": fetch.headers,
                "content": body_text(fetch) if fetch.body else None,
            }
        if page and "parsedata" in self._parts:
            record |= {"title": page.title, "links": [each._asdict() for each in page.links]}
        if page and "parsetext" in self._parts:
            record["text"] = page.full_text
        return record

    def _blocks(self, url: str | None) -> Iterator[Block]:
        return (each for each in self._all_blocks(url) if each.part in self._parts)

    def _all_blocks(self, url: str | None) -> Iterator[Block]:
        for record in unanswered(self._db, self._batches, url):
            datum = self._datum(record)
            yield _datum_block("generate", datum)
            if record.reason and record.state != "generated":
                status = Status.fetch_gone if datum.status is Status.db_gone else Status.fetch_retry
                yield _datum_block("fetch", replace(datum, status=status))
        for visit in visits(self._db, self._batches, url):
            yield from self._fetch_blocks(visit)
            page, fault = self._parsed(visit)
            if page or fault:
                yield Block(visit.fetch.url, "parsedata", _parse_data(visit.fetch, page, fault))
            if page:
                yield Block(visit.fetch.url, "parsetext", one_line(page.full_text) + "\n")
            if page and not url and "parse" in self._parts:
                yield from (Block(each.url, "parse", self._linked) for each in page.links)

    def _fetch_blocks(self, visit: FetchRecord) -> Iterator[Block]:
        fetch = visit.fetch
        now = self._datum(visit.record)
        then = Datum(fetch.url, Status.db_unfetched, fetch.fetched_at, interval=now.interval)
        then.score, then.metadata = now.score, dict(visit.record.metadata or {})
        yield _datum_block("generate", then if visit.is_first else replace(then, status=now.status))
        then.metadata["nutch.protocol.code"] = str(fetch.status)
        then.signature = now.signature if visit.page else None
        yield _datum_block("fetch", replace(then, status=fetch_status(fetch.status)))
        if "content" in self._parts and (fetch.body or visit.pruned):
            headers = "".join(f"{one_line(k)}={one_line(v)} " for k, v in fetch.headers)
            yield Block(
                fetch.url,
                "content",
                f"Version: -1\nurl: {fetch.url}\nbase: {fetch.url}\n"
                f"contentType: {one_line(media_type(fetch))}\n"
                f"metadata: {headers}nutch.segment.name={fetch.batch} \n"
                f"Content:\n{'(pruned)' if visit.pruned else body_text(fetch)}\n",
            )

    def _datum(self, record: UrlSummary) -> Datum:
        return datum_of(record, *self._defaults)

    @cached_property
    def _linked(self) -> str:
        interval, since = self._defaults
        return record_text(Datum("", Status.linked, since, interval=round(interval)))

    @cached_property
    def _parsers(self) -> Parsers:
        return Parsers(self._config)

    def _parsed(self, visit: FetchRecord) -> tuple[Page | None, str]:
        """Return the page, or why there is none. An older version is parsed again."""
        fetch = visit.fetch
        if visit.page or not self._parts & {"parse", "parsedata", "parsetext"}:
            return visit.page, ""
        if fetch.batch in self._unparsed or fetch.status // 100 != 2 or not fetch.body:
            return None, ""
        try:
            parsed = self._parsers.parse(fetch)
        except ParseError as error:
            return None, f"{error.reason} {error.detail}"
        base = fetch.url
        with suppress(ValueError):
            base = resolve(parsed.base or base, base)
        page = Page(fetch.url, fetch.fetched_at, parsed.title, full_text=parsed.full_text)
        page.meta, page.encoding, page.links = parsed.meta, parsed.encoding, _links(parsed, base)
        return page, ""


def _links(parsed: Any, base: str) -> list[Link]:
    found: dict[str, Counter[str]] = {}
    for href, anchor, *_ in parsed.links:
        with suppress(ValueError):
            if (url := resolve(href, base)).startswith(SCHEMES):
                found.setdefault(url, Counter())[anchor] += 1
    return [Link(url, tuple(filter(None, words)), words.total()) for url, words in found.items()]


def _datum_block(part: str, datum: Datum) -> Block:
    return Block(datum.url, part, record_text(datum))


def _dumped(block: Block) -> str:
    heading = "CrawlDatum" if block.part in _DATUM_PARTS else PARTS[block.part]
    return f"\n{heading}::\n{block.text}"


def _parse_data(fetch: Fetch, page: Page | None, fault: str) -> str:
    def indented(pairs: Iterable[tuple[str, str]]) -> str:
        return "".join(f"  {one_line(key)} = {one_line(value)}\n" for key, value in pairs)

    status = "success(1,0)" if page else f"failed(2,200): {one_line(fault)}"
    page = page or Page(fetch.url, fetch.fetched_at)
    outlinks = [
        f"  outlink: toUrl: {link.url} anchor: {one_line(anchor)}\n"
        for link in page.links
        for anchor in link.anchors or ("",)
    ]
    found = {"OriginalCharEncoding": page.encoding} if page.encoding else {}
    found |= {f"metatag.{name}": value for name, value in page.meta.items()}
    return (
        f"Version: 5\nStatus: {status}\nTitle: {one_line(page.title)}\n"
        f"Outlinks: {len(outlinks)}\n{''.join(outlinks)}"
        f"Content Metadata:\n{indented([*fetch.headers, ('nutch.segment.name', fetch.batch)])}"
        f"Parse Metadata:\n{indented(found.items())}"
    )
