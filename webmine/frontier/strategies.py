"""A strategy is a sort key: the URL with the lowest key is fetched first."""

from __future__ import annotations

import math
from random import Random
from typing import Literal, NamedTuple

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.models import Link
from webmine.utils.plugins import load_plugin


class Source(NamedTuple):
    """What a link inherits from the page that holds it."""

    url: str | None
    depth: int
    """The link's own depth: its page's, plus one."""
    share: float
    """The page's OPIC score, divided among its links."""
    confidence: float
    """That the page is in the wanted language."""


class Strategy:
    """A crawl order. Subclass this, define ``key``, and name the class in WEBMINE_STRATEGY."""

    repeats: Literal["ignore", "lowest", "nearer", "sum"] = "lowest"
    """What another link to a queued URL does to its key. "nearer": only a shorter way lowers it."""
    greedy = True
    """Whether a page's links may go before what is queued, so that fetching far ahead is wrong."""
    uniform = False
    """Whether keys are waiting times on a clock of each host, and hosts are drawn by size."""

    def __init__(self, config: Config) -> None:
        self.config = config

    def key(self, link: Link, source: Source) -> float:
        return source.depth


class BreadthFirst(Strategy):
    """Nearest to a seed first."""

    repeats = "nearer"
    greedy = False


class DepthFirst(Strategy):
    """Farthest from a seed first."""

    repeats = "ignore"

    def key(self, link: Link, source: Source) -> float:
        return -source.depth


class BestFirst(Strategy):
    """Highest OPIC score first."""

    repeats = "sum"

    def key(self, link: Link, source: Source) -> float:
        return -source.share


class UniformRandom(Strategy):
    """A uniform pick: each URL waits an exponential time from its host's last pick.

    Such a wait has no memory, so old and new URLs are equally likely to be next. A plain random
    key is not uniform: the URLs left over are those with bad keys, and new ones overtake them.
    """

    repeats = "ignore"
    greedy = False
    uniform = True

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._random = Random(config["WEBMINE_RANDOM_SEED"])

    def key(self, link: Link, source: Source) -> float:
        return self._random.expovariate(1)


class LanguageFirst(Strategy):
    """Links from pages in the wanted language first."""

    def __init__(self, config: Config) -> None:
        from webmine.language import hinted_confidence, language_code, language_model

        super().__init__(config)
        self._wanted: str = language_code(config["WEBMINE_LANGUAGE"] or "")
        self._hinted = hinted_confidence if config["WEBMINE_HINTS"] else None
        known = language_model(config["WEBMINE_LANGUAGE_MODEL"]).languages
        # A user's model does not list its languages.
        if not self._wanted or (known and self._wanted not in known):
            cause = f"knows no language {self._wanted!r}" if self._wanted else "needs a language"
            choice = f"one of {' '.join(sorted(known))}" if known else "its code"
            raise UsageError(
                f"The language strategy {cause}: give --language (WEBMINE_LANGUAGE) with {choice}."
            )

    def key(self, link: Link, source: Source) -> float:
        if self._hinted:
            return -self._hinted(link, self._wanted, source.confidence)
        return -source.confidence


STRATEGIES: dict[str, type[Strategy]] = {
    "breadth": BreadthFirst,
    "depth": DepthFirst,
    "random": UniformRandom,
    "best": BestFirst,
    "language": LanguageFirst,
}


def checked_key(strategy: Strategy, link: Link, source: Source) -> float:
    try:
        if math.isfinite(key := float(strategy.key(link, source))):
            return key
        raise ValueError(f"{key} is no finite number")
    except Exception as error:
        raise WebmineError(
            f"{type(strategy).__name__}.key failed on {link.url[:200]} ({error!r}): "
            "fix it, then run the same command to resume."
        ) from None


def load_strategy(config: Config) -> Strategy:
    name = config["WEBMINE_STRATEGY"]
    kind = load_plugin(name, "WEBMINE_STRATEGY") if "." in name else STRATEGIES.get(name.lower())
    if not (isinstance(kind, type) and issubclass(kind, Strategy)):
        raise UsageError(
            f"There is no strategy {name!r}: choose {', '.join(STRATEGIES)}, "
            "or the import path of a subclass of webmine.Strategy."
        )
    return kind(config)
