"""Which graph to make of a crawl, and checks of what the user asked for."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict, Unpack

from webmine.config import Config
from webmine.errors import UsageError
from webmine.store.database import CrawlDb
from webmine.store.urls import find_record
from webmine.urls.normalize import SCHEMES, resolve, resolve_page, url_id

LEVELS = ("page", "host", "domain")


class LinkChoices(TypedDict, total=False):
    """Keyword arguments that override the WEBMINE_GRAPH_* settings of the same names."""

    internal: bool
    nofollow: bool
    unfetched: bool
    fold: bool


@dataclass(frozen=True)
class GraphOptions:
    """The choice of nodes and links that make up a graph."""

    level: str
    internal: bool
    nofollow: bool
    unfetched: bool
    fold: bool

    @classmethod
    def of(cls, config: Config, level: str, **choices: Unpack[LinkChoices]) -> GraphOptions:
        require_choice("level", level, LEVELS)
        settings = {
            name: config[f"WEBMINE_GRAPH_{name.upper()}"] for name in LinkChoices.__annotations__
        }
        for name in choices:
            require_choice("option", name, tuple(settings))
        given = {name: value for name, value in choices.items() if value is not None}
        return cls(level, **{**settings, **given})


def require_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise UsageError(f"There is no {what} {value!r}: use one of {', '.join(choices)}.")


def require_counts(**counts: int) -> None:
    for name, count in counts.items():
        if not isinstance(count, Integral) or count < 0:
            raise UsageError(f"{name} must be a whole number, 0 or more, not {count!r}.")


def require_damping(damping: float) -> None:
    if not 0 <= damping < 1:
        raise UsageError(f"The damping must be 0 or more and below 1, not {damping:g}: try 0.85.")


def typed_url(text: str) -> str:
    """Resolve a URL that a user gave."""
    try:
        url = resolve(text.strip())
    except ValueError:
        url = ""
    if not url.startswith(SCHEMES):
        raise UsageError(f"{text[:200]!r} is not a URL: write it in full, as https://HOST/PATH.")
    return url


def crawled_url(db: CrawlDb, text: str) -> str:
    """As ``typed_url``, but keep a route such as #/guide if the crawl has it as a URL."""
    url = typed_url(text)
    route = resolve_page(text.strip())
    return route if route != url and find_record(db, url_id(route)) else url
