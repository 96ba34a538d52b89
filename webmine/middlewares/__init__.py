"""Spider and downloader middlewares. Those named here work in any Scrapy project."""

from webmine.middlewares.order import (
    LanguagePriorityMiddleware,
    RandomOrderMiddleware,
    StrategyMiddleware,
)

__all__ = ["LanguagePriorityMiddleware", "RandomOrderMiddleware", "StrategyMiddleware"]
