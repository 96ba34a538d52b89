"""Traces a URL through a crawl's normalisers, filters, scope and robots.txt."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from webmine.urls.normalize import SCHEMES, normal_form, resolve_page, without_login
from webmine.urls.robots import RobotsRules, agent_names
from webmine.urls.rules import RuleStep, UrlRules
from webmine.urls.scope import SeedScope
from webmine.urls.seeds import parse_seed, read_seeds


@dataclass(frozen=True)
class UrlVerdict:
    """The result of checking a URL: each step, and the reason if it was rejected."""

    given: str
    steps: list[RuleStep]
    rejection: str | None
    normal_form: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "given": self.given,
            "url": self.steps[-1].url if self.steps else None,
            "canonical": self.normal_form,
            "accepted": self.rejection is None,
            "rejection": self.rejection,
            "steps": [step._asdict() for step in self.steps],
        }


class UrlChecker:
    """Checks URLs as a crawl would, without fetching them.

    The scope is checked if there are *seeds*, and *robots* if it is given.
    """

    def __init__(
        self, config: Mapping[str, Any], seeds: Iterable[str] = (), robots: bytes | None = None
    ) -> None:
        self._rules = UrlRules(config)
        self._robots = None if robots is None else RobotsRules(robots, agent_names(config))
        self._scope: SeedScope | None = None
        for seed in read_seeds(seeds):
            self._scope = self._scope or SeedScope(config["WEBMINE_SCOPE"])
            self._scope.add(self._rules.normalize(seed.url))

    def check(self, text: str) -> UrlVerdict:
        given = without_login(text)
        url = _read(text)
        if url is None:
            return UrlVerdict(given, [], "not an http, https, ftp or file URL")
        steps = [RuleStep("normaliser", "as a browser reads it", url), *self._rules.trace(url)]
        url = steps[-1].url
        if self._scope and not steps[-1].rejection:
            outside = f"outside the seeds' scope ({self._scope.kind})"
            steps.append(
                RuleStep("filter", "scope", url, None if self._scope.allows(url) else outside)
            )
        if self._robots and not steps[-1].rejection:
            refusal = self._robots.refusal(url)
            steps.append(
                RuleStep("filter", "robots.txt", url, refusal and f"robots.txt: {refusal}")
            )
        return UrlVerdict(given, steps, steps[-1].rejection, normal_form(url))


def _read(text: str) -> str | None:
    try:
        return resolve_page(text) if text.lower().startswith(SCHEMES) else parse_seed(text).url
    except ValueError:
        return None
