"""The stages that a fetched page passes through: parse, language, near-duplicate and store."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from scrapy.exceptions import DropItem

from webmine.config import Config
from webmine.crawl.batcher import Batcher
from webmine.crawl.control import RunControl
from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.crawl.item import PageItem
from webmine.crawl.open_visits import OpenVisits
from webmine.crawl.visit import Steps, Visit
from webmine.frontier.losses import Loss
from webmine.frontier.outcome import Failure, Outcome
from webmine.frontier.url_record import UrlRecord
from webmine.models import Fetch
from webmine.parse.pool import ParserPool
from webmine.parse.results import ParseOptions
from webmine.store.pages import check_storable
from webmine.urls.normalize import url_id
from webmine.utils.iterables import batched

_T = TypeVar("_T")
_R = TypeVar("_R")

# A long sitemap is entered in parts, between which the database thread does its other work.
_SITEMAP_URLS_AT_ONCE = 2000


class PageMiner:
    """The work behind the item pipelines. A stage raises DropItem for what gives no stored page."""

    def __init__(
        self,
        config: Config,
        options: ParseOptions,
        control: RunControl,
        database: DatabaseThread,
        visits: OpenVisits,
        parsers: ParserPool,
    ) -> None:
        self._guards = not config["WEBMINE_ACCEPT_LOSSES"]
        self._config = config
        self._options = options
        self._control = control
        self._mining: set[bytes] = set()
        self._database = database
        self._visits = visits
        self._parsers = parsers
        self._records = self._batcher(self._find_records)
        self._losses = self._batcher(self._find_losses)
        self._duplicates = self._batcher(self._mark_duplicates)

    async def parse(self, item: PageItem) -> None:
        visit, record = item.visit, item.visit.record
        assert visit.fetch
        parsed = await self._parsers.analyse(visit.fetch, record.sitemap or record.seed)
        if parsed is None:
            raise self._abandon(visit)
        visit.read(parsed)
        for some in batched(
            parsed.sitemap if Steps.UPDATE in visit.steps and visit.follows_links else (),
            _SITEMAP_URLS_AT_ONCE,
        ):
            entered = self._database.call(CrawlStore.add_listed, record.url, record.depth, some)
            self._visits.enqueue(await self._stored(visit, entered))
        if parsed.failure:
            raise DropItem(": ".join(parsed.failure), log_level="DEBUG")
        for name, value in parsed.page.items():
            setattr(item, name, value)
        if self._guards and visit.may_lose_page:
            visit.outcome.loss = await self._stored(visit, self._losses.add(item))
            visit.outcome.answer = _described(item) if visit.outcome.loss else None

    def label(self, item: PageItem) -> None:
        parsed = item.visit.parsed
        if parsed and parsed.language and item.text == parsed.page["text"]:
            item.language, item.language_confidence = parsed.language
            return
        from webmine.language import language_model

        guess = language_model(self._config["WEBMINE_LANGUAGE_MODEL"]).identify(item.text)
        item.language, item.language_confidence = guess.language, guess.confidence
        if wanted := self._config["WEBMINE_LANGUAGE"]:
            item.visit.outcome.confidence = guess.confidence_for(wanted)

    async def mark_duplicate(self, item: PageItem) -> None:
        parsed = item.visit.parsed
        if parsed and (item.text, item.title) != (parsed.page["text"], parsed.page["title"]):
            from webmine.dedup.minhash import sketch

            item.visit.parsed = parsed._replace(sketch=sketch(item.text, item.title))
        # A page that is held must not push the stored one out of its cluster.
        if not item.visit.outcome.loss:
            item.duplicate_of = await self._stored(item.visit, self._duplicates.add(item))

    async def store(self, item: PageItem) -> None:
        """Return once the page and its links are in MongoDB."""
        visit = item.visit
        if item.url != visit.record.url:
            raise ValueError("a pipeline may not change an item's url")
        check_storable(item)
        if visit.parsed:
            _follow_edits(item, visit.parsed.page)
        visit.page, visit.outcome.links = item, item.packed_links()
        if not await self._stored(visit, self._visits.save(visit)):
            raise DropItem("the host's lease was lost; the page stays queued", log_level="DEBUG")
        if not visit.outcome.has_page:
            raise DropItem(f"{visit.outcome.reason}: {visit.outcome.detail}")

    def store_without_page(self, visit: Visit, error: BaseException) -> None:
        """Store why a stage dropped the page, or failed on it."""
        if visit.ended:
            return
        if visit.outcome.reason is None:
            dropped = isinstance(error, DropItem)
            failure = (
                Failure("dropped", str(error))
                if dropped
                else Failure("pipeline-error", ascii(error))
            )
            visit.outcome.fail(failure).transient = not dropped
        self._visits.save(visit)

    async def mine(self, visit: Visit) -> None:
        """Run all stages on a page that no item pipeline is to see."""
        item = PageItem.of(visit)
        try:
            await self.parse(item)
            if self._options.language:
                self.label(item)
            if self._options.sketch:
                await self.mark_duplicate(item)
            await self.store(item)
        except Exception as error:
            self.store_without_page(visit, error)

    async def mine_response(self, fetch: Fetch, depth: int, *, follow: bool) -> bool:
        """Store the response to a spider's request as a visit. Return whether that was done."""
        page_id = url_id(fetch.url)
        try:
            # Two requests may bring one page, and the second builds on the first one's record.
            await self._control.until(lambda: page_id not in self._mining)
            self._mining.add(page_id)
            record = await self._records.add(fetch.url)
            record.depth = min(record.depth, depth) if record.visits else depth
            visit = Visit(record, Steps.ALL, Outcome.of_fetch(fetch), fetch, follows_links=follow)
            fetch.url, visit.outcome.repeated = record.url, visit.outcome.repeats(record)
            self._visits.add_replay(visit)
            if visit.needs_parsing:
                await self.mine(visit)
            else:
                self._visits.save(visit)
            await self._control.until(lambda: visit not in self._visits)
        finally:
            self._mining.discard(page_id)
            self._control.notify()
        return visit.written

    async def _stored(self, visit: Visit, work: Awaitable[_R]) -> _R:
        """Wait for database work. If it fails, so does the run, and the URL stays queued."""
        try:
            return await work
        except Exception as error:
            self._control.fail(error)
            raise self._abandon(visit) from None

    def _abandon(self, visit: Visit) -> DropItem:
        if not visit.ended:
            self._visits.abandon(visit)
        return DropItem("the crawl is stopping", log_level="DEBUG")

    def _batcher(self, job: Callable[[list[_T]], Awaitable[list[_R]]]) -> Batcher[_T, _R]:
        return Batcher(job, self._visits.__len__, self._parsers.has_backlog, self._control.spawn)

    async def _find_records(self, urls: list[str]) -> list[UrlRecord]:
        return await self._database.call(CrawlStore.records_for, urls)

    async def _find_losses(self, items: list[PageItem]) -> list[Loss | None]:
        pages = [(item.visit.record, item) for item in items]
        return await self._database.call(CrawlStore.find_losses, pages)

    async def _mark_duplicates(self, items: list[PageItem]) -> list[str | None]:
        pages = [(item.url, None if item.excluded else item.visit.sketch) for item in items]
        return await self._database.call(CrawlStore.mark_duplicates, pages)


def _loses_word(headline: str, before: str, after: str) -> bool:
    if before == after:
        return False
    own, old, new = (set(re.findall(r"\w+", each.lower())) for each in (headline, before, after))
    return bool((own & old) - new)


def _follow_edits(item: PageItem, parsed: Mapping[str, Any]) -> None:
    """What a pipeline has taken out of the title or the text must not come back in a hit."""
    if (headline := item.headline) == parsed["headline"] and headline not in item.title:
        is_edited = item.title != parsed["title"] or _loses_word(
            headline, parsed["text"], item.text
        )
        item.headline = item.title if is_edited else headline
    if item.text != parsed["text"] and item.headings == parsed["headings"]:
        lines = set(item.text.split("\n"))
        item.headings = [heading for heading in item.headings if heading in lines]


def _described(item: PageItem) -> str:
    loss, title = item.visit.outcome.loss, item.title[:100]
    if loss == Loss.TARGET:
        return "only a redirect that may be a fault leads here"
    if loss == Loss.REPLACED:
        return f"much the same page, titled {title!r} ({item.text[:60]!r})"
    kinds = {Loss.EXCLUDED: f"a {item.excluded} page", Loss.BLANKED: "a nearly empty page"}
    return f"{kinds.get(Loss(loss or ''), 'a page')} titled {title!r}"
