"""The spiders of ``scrapy crawl``: one crawl, under the name of each strategy."""
