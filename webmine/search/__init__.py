"""An engine finds the best candidates; webmine scores and explains them. See docs/ranking.md."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmine.search.indexing import drop_index, index_crawl
    from webmine.search.searcher import Searcher

__all__ = ["Searcher", "drop_index", "index_crawl"]


def __getattr__(name: str) -> Any:
    """Import on first use: `--help` needs neither half, and a search does not need the indexer."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "searcher" if name == "Searcher" else "indexing"
    return getattr(import_module(f"{__name__}.{module}"), name)
