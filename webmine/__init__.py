"""Crawl a site, a file tree or a slice of the web; mine it; search it.

The names here are the public API, which docs/python.md describes. Each is imported at its first
use, since every command starts by importing this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmine.addon import Addon as Addon
    from webmine.api import Crawl as Crawl
    from webmine.api import open_crawl as open_crawl
    from webmine.errors import UsageError as UsageError
    from webmine.errors import WebmineError as WebmineError
    from webmine.frontier.strategies import Source as Source
    from webmine.frontier.strategies import Strategy as Strategy
    from webmine.models import Link as Link
    from webmine.models import Page as Page

_MODULES = {
    "Addon": "addon",
    "Crawl": "api",
    "Link": "models",
    "Page": "models",
    "Source": "frontier.strategies",
    "Strategy": "frontier.strategies",
    "UsageError": "errors",
    "WebmineError": "errors",
    "open_crawl": "api",
}

__all__ = list(_MODULES)

if not TYPE_CHECKING:  # Hidden, so that a type checker still finds a misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
