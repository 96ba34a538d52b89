"""Reads a crawl twice: to find what its pages repeat, and to yield them without it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from webmine.corpus.card import DataCard
from webmine.corpus.pages import stored_pages
from webmine.corpus.quality import failed_rule, letters_by_line
from webmine.corpus.repeats import PARAGRAPH_LETTERS, RepeatedLines
from webmine.corpus.rules import LINE_RULES, STORED_RULES
from webmine.language import language_code, language_model
from webmine.models import UNDETERMINED, Page
from webmine.parse.documents.markdown import code_and_rows
from webmine.parse.structure import lines_of
from webmine.search.listings import is_list_page
from webmine.store.database import CrawlDb
from webmine.store.fetches import fetch_of_page
from webmine.store.pages import PageSelection, select_pages
from webmine.store.stats import count_pages
from webmine.utils.files import scratch_folder

_CODE_OR_TABLE = re.compile(rb"<(pre|table)", re.IGNORECASE)
# With more than this share of its text, a page is not identified again.
_KEEPS_LANGUAGE = 0.75
# How a teaser ends that has only the start of its page's paragraph.
_CUT_OFF = ("…", "...", "[…]", "[...]")


class CleanCorpus:
    """The selected pages of a crawl, less what the rules remove. Reading it fills its card."""

    def __init__(self, db: CrawlDb, selection: PageSelection, rules: frozenset[str]) -> None:
        self._db, self._rules = db, rules
        self._selection = replace(selection, duplicates=True, garbled=True)
        self.card = DataCard(db.name, selection, rules, count_pages(db))

    def pages(self, fields: Collection[str]) -> Iterator[Page]:
        with scratch_folder("corpus") as folder:
            repeated = RepeatedLines(self._compared(), folder)
            for page in stored_pages(self._db, self._selection, [*fields, "text"]):
                self.card.read += 1
                if rule := self._failed_rule(page) or self._clean(page, repeated):
                    self.card.count_page(rule, page)
                else:
                    self.card.count_kept(page)
                    yield page

    def _compared(self) -> Iterator[Page]:
        """Older pages count too, so that an export of what is new knows the boilerplate."""
        if self._rules.isdisjoint(LINE_RULES):
            return
        selection = replace(self._selection, duplicates=False, since=None)
        for page in select_pages(self._db, selection, ["text"]):
            if not self._failed_rule(page):
                yield page

    def _failed_rule(self, page: Page) -> str | None:
        failed = {
            "noindex": page.excluded == "noindex",
            "opted-out": page.opted_out,
            "garbled": page.excluded == "garbled",
            "duplicates": page.duplicate_of is not None,
        }
        rule = next((rule for rule in STORED_RULES if failed[rule] and rule in self._rules), None)
        return rule or failed_rule(page.text, self._rules)

    def _clean(self, page: Page, repeated: RepeatedLines) -> str | None:
        """Take the repeated lines out of the page's text. Return the rule that the rest fails."""
        lines = page.text.split("\n")
        found = self._repeated(page, lines, repeated)
        is_bare = "fragments" in self._rules and _is_bare_list(page, lines, found)
        if found:
            whole = page.text
            self._drop_lines(page, lines, found)
            if rule := failed_rule(page.text, self._rules):
                return rule
            if _relabel(page, whole) and self._selection.languages:
                wanted = map(language_code, self._selection.languages)
                if "other-language" in self._rules and page.language not in wanted:
                    return "other-language"
        return "fragments" if is_bare else None

    def _drop_lines(self, page: Page, lines: list[str], found: dict[int, str]) -> None:
        """Code, rows and headings over text stay."""
        spared = self._code_and_rows(page)
        dropped = {at: rule for at, rule in found.items() if lines[at] not in spared}
        headings = set(page.headings)
        for at in _headings_over_text(lines, headings, dropped):
            dropped.pop(at, None)
        for rule in set(dropped.values()):
            self.card.count_lines(rule, [lines[at] for at in dropped if dropped[at] == rule])
        kept = [line for at, line in enumerate(lines) if at not in dropped]
        page.text, page.headings = "\n".join(kept), [line for line in kept if line in headings]

    def _repeated(self, page: Page, lines: list[str], repeated: RepeatedLines) -> dict[int, str]:
        """Return the rule for each repeated line, by its place."""
        found: dict[int, str] = {}
        # A duplicate that the user keeps would be left empty.
        if "repeated-paragraphs" in self._rules and page.duplicate_of is None:
            elsewhere, letters = (
                repeated.kept_elsewhere(page.url, lines),
                letters_by_line(page.text),
            )
            first: dict[str, int] = {}
            for at in (letters >= PARAGRAPH_LETTERS).nonzero()[0].tolist():
                if first.setdefault(lines[at], at) < at or elsewhere[at]:
                    found[at] = "repeated-paragraphs"
        for at, is_boilerplate in enumerate(repeated.boilerplate(page.url, lines)):
            if is_boilerplate and "boilerplate" in self._rules:
                found[at] = "boilerplate"
            elif is_boilerplate:
                found.pop(at, None)
        return found

    def _code_and_rows(self, page: Page) -> set[str]:
        """A program or a table that lacks a line is wrong, not merely shorter."""
        fetch = fetch_of_page(self._db, page.url)
        if page.content_type == "text/markdown":
            return code_and_rows(page.text, fetch)
        if not fetch or not _CODE_OR_TABLE.search(fetch.body):
            return set()
        return {line.text for line in lines_of(page, fetch) if line.kind in ("code", "row")}


def _relabel(page: Page, whole: str) -> bool:
    """Label a page anew if the rest of its *whole* text is in another language, and say so.

    A partly translated page loses the paragraphs that the original has too.
    """
    if len(page.text) > _KEEPS_LANGUAGE * len(whole):
        return False
    identify = language_model("profiles").identify
    guess = identify(page.text)
    if guess.language in (page.language, UNDETERMINED, identify(whole).language):
        return False
    page.language, page.language_confidence = guess.language, guess.confidence
    return True


def _is_bare_list(page: Page, lines: list[str], repeated: Collection[int]) -> bool:
    """Without what other pages have, a list is mostly just titles, dates and bits of code."""
    if not is_list_page(page):
        return False
    paragraphs = (letters_by_line(page.text) >= PARAGRAPH_LETTERS).nonzero()[0].tolist()
    copied = {*repeated, *(at for at in paragraphs if lines[at].endswith(_CUT_OFF))}
    return bool(copied) and all(at in copied or lines[at] in page.headings for at in paragraphs)


def _headings_over_text(
    lines: list[str], headings: set[str], dropped: Collection[int]
) -> list[int]:
    """Return the places of the headings that keep some text under them, such as "Parameters"."""
    places, has_text = [], False
    for at in reversed(range(len(lines))):
        if lines[at] not in headings:
            has_text = has_text or at not in dropped
            continue
        if has_text:
            places.append(at)
        # A heading straight above another has that one's text under it.
        has_text = has_text and at > 0 and lines[at - 1] in headings
    return places
