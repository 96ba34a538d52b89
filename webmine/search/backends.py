"""Chooses the engine that holds a crawl's ranked index."""

from __future__ import annotations

from webmine.config import Config
from webmine.search.embedded import EmbeddedEngine
from webmine.search.engine import Engine
from webmine.store.database import CrawlDb


def open_engine(db: CrawlDb, config: Config) -> Engine:
    return EmbeddedEngine(db, config)
