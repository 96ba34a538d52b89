"""The item that the built-in spiders pass through the pipelines."""

from webmine.crawl.item import PageItem

__all__ = ["PageItem"]
