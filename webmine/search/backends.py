"""Chooses the engine that holds a crawl's ranked index."""

from __future__ import annotations

from importlib.util import find_spec

from webmine.config import Config
from webmine.errors import UsageError
from webmine.search.embedded import EmbeddedEngine
from webmine.search.engine import Engine
from webmine.store.database import CrawlDb


def open_engine(db: CrawlDb, config: Config) -> Engine:
    if not config["WEBMINE_OPENSEARCH_URL"]:
        return EmbeddedEngine(db, config)
    if not find_spec("opensearchpy"):
        raise UsageError(
            "WEBMINE_OPENSEARCH_URL needs OpenSearch's client: pip install 'webmine[opensearch]'."
        )
    from webmine.search.opensearch_index.engine import OpenSearchEngine

    return OpenSearchEngine(db, config)
