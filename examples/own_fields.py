"""Picks fields out of each page with CSS, while webmine's fast path follows the links.

scrapy runspider examples/own_fields.py -a seeds=https://example.org/ -O headings.jsonl
"""

from webmine.spiders.strategies import BreadthSpider


class HeadingsSpider(BreadthSpider):
    name = "headings"

    def parse(self, response):
        if hasattr(response, "text"):  # Not a PDF.
            yield {"url": response.url, "heading": response.css("h1::text").get()}
