"""The data card of a corpus: what it holds, and what each rule removed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from webmine.corpus.rules import LINE_RULES, RULES
from webmine.models import Page
from webmine.store.pages import PageSelection
from webmine.urls.normalize import host_of
from webmine.utils.terminal import printable

TITLE = "# Data card: "

_LISTED = 20
# Once a table has twice as many values, it is cut to the commonest.
_COUNTED = 100_000
_MARKUP = re.compile(r"[\\`*_\[\]<>|&]")


class DataCard:
    """The counts of one export."""

    def __init__(
        self, crawl: str, selection: PageSelection, rules: frozenset[str], stored: int
    ) -> None:
        self.crawl, self.stored = crawl, stored
        self.read = self.kept = self.characters = 0
        self.unchecked = 0
        """Pages in the corpus that were parsed before opt-outs were recorded."""
        self._selection = selection
        self._removed = {
            rule: {"on": rule in rules, "pages": 0, "characters": 0}
            | ({"lines": 0} if rule in LINE_RULES else {})
            for rule in RULES
        }
        self._values: dict[str, Counter[str]] = {
            name: Counter() for name in ("languages", "hosts", "content_types", "licenses")
        }
        self._fetched: list[datetime] = []

    def count_page(self, rule: str, page: Page) -> None:
        self._removed[rule]["pages"] += 1
        self._removed[rule]["characters"] += len(page.text)

    def count_lines(self, rule: str, lines: Sequence[str]) -> None:
        self._removed[rule]["pages"] += 1
        self._removed[rule]["lines"] += len(lines)
        self._removed[rule]["characters"] += sum(map(len, lines))

    def count_kept(self, page: Page) -> None:
        self.kept += 1
        self.characters += len(page.text)
        self.unchecked += bool(page.title and not page.headline)
        times = [*self._fetched, page.fetched_at]
        self._fetched = [min(times), max(times)]
        host = host_of(page.url) or "local files"
        values = (page.language, host, page.content_type, page.license or "not stated")
        for (name, counts), value in zip(self._values.items(), values, strict=True):
            counts[value] += 1
            if len(counts) > 2 * _COUNTED:
                self._values[name] = Counter(dict(counts.most_common(_COUNTED)))

    def as_json(self) -> dict[str, Any]:
        return {
            "crawl": self.crawl,
            "stored": self.stored,
            "selected": self.read,
            "pages": self.kept,
            "characters": self.characters,
            "fetched": self._fetched,
            "rules": self._removed,
        } | {name: dict(counts.most_common(_LISTED)) for name, counts in self._values.items()}

    def as_markdown(self, fields: Sequence[str]) -> str:
        made = f"webmine {version('webmine')} on {datetime.now(UTC):%Y-%m-%d}"
        fetched = " to ".join(dict.fromkeys(f"{each:%Y-%m-%d}" for each in self._fetched))
        summary: list[tuple[str, str | int]] = [
            ("Pages", self.kept),
            ("Characters", self.characters),
            ("Fetched", fetched or "-"),
            ("Fields", ", ".join(fields)),
            ("Pages in the crawl", self.stored),
            (f"Pages selected ({self._selected()})", self.read),
        ]
        parts = [
            TITLE + self.crawl,
            f"The main text of crawled pages, exported by {made}.",
            _table(("Corpus", self.crawl), summary),
            "## Pages removed",
            "A page counts under the first rule that it fails. The four on quality are checked "
            "again after its repeated lines are gone. A syllable sign counts as two letters, and "
            "a Han character as three.",
            self._rule_table([rule for rule in RULES if rule not in LINE_RULES], "pages"),
            "## Lines removed",
            "A web page's code and table rows stay, as do headings with text under them.",
            self._rule_table(LINE_RULES, "lines"),
        ]
        for name, counts in self._values.items():
            parts += [f"## {name.replace('_', ' ').capitalize()}", self._value_table(counts)]
        return "\n\n".join([*parts, "## Limits", self._limits()]) + "\n"

    def _selected(self) -> str:
        chosen = self._selection
        parts = (
            chosen.languages and f"language {', '.join(chosen.languages)}",
            chosen.min_confidence and f"confidence from {chosen.min_confidence}",
            chosen.since and f"fetched since {chosen.since:%Y-%m-%d %H:%M} UTC",
        )
        return "; ".join(str(part) for part in parts if part) or "all"

    def _rule_table(self, rules: Iterable[str], unit: str) -> str:
        rows = []
        for rule in rules:
            counts = self._removed[rule]
            figures = (counts[unit], counts["characters"]) if counts["on"] else ("off", "off")
            rows.append((rule, RULES[rule], *figures))
        return _table(("Rule", "Removes", unit.capitalize(), "Characters"), rows)

    def _value_table(self, counts: Counter[str]) -> str:
        rows = counts.most_common(_LISTED)
        if others := self.kept - sum(count for _, count in rows):
            rows.append(("others", others))
        return _table(("Name", "Pages"), rows)

    def _limits(self) -> str:
        limits = [
            "The text belongs to its authors. A license is what a page states about itself.",
            "Personal data and offensive text were not looked for.",
            "Main text and languages were found by models, which make mistakes.",
        ]
        if self.unchecked:
            limits.append(f"Pages that were not checked for an opt-out: {self.unchecked:,}.")
        return "\n".join(f"- {limit}" for limit in limits)


def _table(head: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    lines = [head, ["---"] * len(head), *([_cell(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    """A license or a media type is crawled text, and must not become markup."""
    if isinstance(value, int):
        return f"{value:,}"
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(str(value).split())))
