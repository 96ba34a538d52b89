"""An ordinary spider on webmine's frontier. Kill it and run it again: it resumes.

scrapy runspider examples/addon.py -a url=https://example.org/ -o titles.jsonl
webmine search lighthouse --name titles
"""

from urllib.parse import urlsplit

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Spider


class TitlesSpider(Spider):
    name = "titles"
    custom_settings = {"ADDONS": {"webmine.Addon": 0}, "WEBMINE_CRAWL": "titles"}  # noqa: RUF012

    async def start(self):
        yield Request(self.url)

    def parse(self, response):
        yield {"url": response.url, "title": response.css("title::text").get()}
        on_site = LinkExtractor(allow_domains=urlsplit(self.url).netloc)
        yield from response.follow_all(on_site.extract_links(response))
