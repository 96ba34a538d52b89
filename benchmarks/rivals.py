"""The crawlers that speed.py measures webmine against: ``python -m benchmarks.rivals NAME URL``.

Each obeys robots.txt, keeps 16 requests in flight, and imports only what it uses.
"""

from __future__ import annotations

import asyncio
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

_IN_FLIGHT = 16


def stock_scrapy(
    url: str, on_page: Callable[[Any], None] | None = None, follow: bool = True
) -> None:
    """Scrapy as it comes, following links and storing nothing."""
    from scrapy.crawler import CrawlerProcess
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    class Follower(CrawlSpider):
        name = "follower"
        start_urls = (url,)
        allowed_domains = (urlsplit(url).hostname,)
        rules = (Rule(LinkExtractor(allow=f"^{re.escape(url)}"), on_page, follow=follow),)

    process = CrawlerProcess(
        {
            "ROBOTSTXT_OBEY": True,
            "CONCURRENT_REQUESTS_PER_DOMAIN": _IN_FLIGHT,
            "DOWNLOAD_DELAY": 0,
            "METAREFRESH_ENABLED": follow,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(Follower)
    process.start()


def with_trafilatura(url: str) -> None:
    """Stock Scrapy, which extracts the text of each page that the index links."""
    import trafilatura

    def extract(response: Any) -> None:
        trafilatura.extract(response.body, url=response.url)

    stock_scrapy(url, extract, follow=False)


def textbook(url: str) -> None:
    """webmine's libraries, each used as its tutorial shows, all on the event loop."""
    import langdetect
    from datasketch import MinHash, MinHashLSH
    from pymongo import MongoClient
    from scrapy.http import HtmlResponse

    from webmine.config import Config
    from webmine.servers import mongo_uri

    pages = MongoClient(mongo_uri(Config.load())).textbook.pages
    seen = MinHashLSH(threshold=0.8, num_perm=128)

    def mine(response: Any) -> None:
        if not isinstance(response, HtmlResponse):
            return
        visible = "//body//text()[not(ancestor::script or ancestor::style)]"
        words = " ".join(response.xpath(visible).getall()).split()
        text, language = " ".join(words), None
        with suppress(langdetect.LangDetectException):
            language = langdetect.detect(text)
        sketch = MinHash(num_perm=128)
        for at in range(len(words) - 4):
            sketch.update(" ".join(words[at : at + 5]).encode())
        twins = seen.query(sketch)
        if not twins and response.url not in seen:
            seen.insert(response.url, sketch)
        page = {"url": response.url, "text": text, "language": language, "twins": twins}
        pages.insert_one(page | {"body": response.body})

    stock_scrapy(url, mine)


def crawlee(url: str) -> None:
    """Crawlee's Parsel crawler following links, with its queue in memory, which is its fastest."""
    from crawlee import ConcurrencySettings
    from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
    from crawlee.storage_clients import MemoryStorageClient

    async def follow(context: ParselCrawlingContext) -> None:
        await context.enqueue_links(strategy="same-origin")

    async def crawl() -> None:
        crawler = ParselCrawler(
            request_handler=follow,
            storage_client=MemoryStorageClient(),
            concurrency_settings=ConcurrencySettings(
                _IN_FLIGHT, _IN_FLIGHT, float("inf"), _IN_FLIGHT
            ),
            respect_robots_txt_file=True,
            max_request_retries=0,
            configure_logging=False,
        )
        await crawler.run([url])

    logging.disable(logging.ERROR)
    asyncio.run(crawl())


if __name__ == "__main__":
    rivals = {
        "scrapy": stock_scrapy,
        "trafilatura": with_trafilatura,
        "textbook": textbook,
        "crawlee": crawlee,
    }
    rivals[sys.argv[1]](sys.argv[2])
