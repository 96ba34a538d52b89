"""A running crawl: what stands between Scrapy's parts, the frontier and the store.

``session`` ties it together. The event loop only moves bytes: bodies go to parser processes
(``pool``), and all database work to one thread (``background``).
"""
