"""A running crawl: what stands between Scrapy's components, the frontier and the store.

``worker`` builds the parts that run on the event loop. They reach MongoDB only by handing values to
the ``CrawlStore`` on the database thread. docs/architecture.md has the map.
"""
