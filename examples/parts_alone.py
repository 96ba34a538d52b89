"""webmine's middleware and pipelines in a spider that uses nothing else of it, and no database.

scrapy runspider examples/parts_alone.py -a url=https://example.org/ -O texts.jsonl
"""

from urllib.parse import urlsplit

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Spider


class TextsSpider(Spider):
    name = "texts"
    custom_settings = {  # noqa: RUF012
        "WEBMINE_LANGUAGE": "de",
        "SPIDER_MIDDLEWARES": {"webmine.middlewares.LanguagePriorityMiddleware": 850},
        "ITEM_PIPELINES": {
            "webmine.pipelines.LanguagePipeline": 200,
            "webmine.pipelines.NearDuplicatePipeline": 300,
        },
    }

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "text": " ".join(response.css("p ::text").getall())}
        on_site = LinkExtractor(allow_domains=urlsplit(self.url).netloc)
        yield from response.follow_all(on_site.extract_links(response))
