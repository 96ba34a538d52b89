"""The stats collector of the built-in spiders."""

from scrapy.statscollectors import MemoryStatsCollector


class QuickStatsCollector(MemoryStatsCollector):
    """Scrapy's collector without its warning of the deprecated ``spider`` argument.

    In Scrapy 2.19, that hooks every attribute look-up, and makes each count ten times as slow.
    """

    __getattribute__ = object.__getattribute__
