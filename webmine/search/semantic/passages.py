"""Cuts a page into passages: at its headings, at a PDF's pages, and where a section is too long.

No model has a say in this, so an export and every model get the same passages.
"""

from __future__ import annotations

import logging
import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from webmine.models import Fetch, Page
from webmine.parse.structure import Line, Section, as_markdown, sections_of
from webmine.urls.normalize import url_id
from webmine.utils.text import OTHER_FULL_STOPS

logger = logging.getLogger(__name__)

# In UTF-8, since a character that takes more bytes also takes more of a model's tokens.
PASSAGE_BYTES = 1200

_HEADING_CHARACTERS = 200
_SENTENCE = re.compile(rf".+?(?:[.!?؟]\s+|(?!．\d)[！？{OTHER_FULL_STOPS}]\s*|$)", re.DOTALL)
_WORD = re.compile(r"\S{1,100}\s*|\s{1,100}")
_NOT_LETTERS = re.compile(r"[\W_]+")
_OPENING_LETTERS = 60


class Passage(NamedTuple):
    """A stretch of a page's main text that is short enough to embed."""

    id: str
    """Stays the same while the URL, the headings and the place under them do."""
    title: str
    headings: tuple[str, ...]
    anchor: str
    start: int
    end: int
    """Offsets in the page's text."""
    lines: list[Line]

    @property
    def markdown(self) -> str:
        return as_markdown(self.lines)

    @property
    def text(self) -> str:
        """What is embedded: the lines, after the title and the headings that say their subject."""
        parts = [self.title, *self.headings[-2:], *(line.text for line in self.lines)]
        return "\n".join(text for text, _ in groupby(parts) if text)

    @property
    def key(self) -> bytes:
        return xxh3_64_digest(self.text.encode())


class _Piece(NamedTuple):
    """A line, or a part of a long one."""

    start: int
    text: str
    line: Line
    line_start: int


def with_anchor(url: str, anchor: str) -> str:
    """A URL that has a fragment is an application's route, which an anchor would break."""
    return f"{url}#{quote(anchor, safe='=:/?@!$&()*+,;%')}" if anchor and "#" not in url else url


def passages_of(page: Page, fetch: Fetch | None) -> list[Passage]:
    """A page with nothing but headings or a title has one passage, which holds those."""
    title = (page.headline or page.title)[:_HEADING_CHARACTERS]
    passages, at = [], 0
    # A heading may have several lines.
    unbroken = page.text.replace("\n", " ")
    numbers: Counter[tuple[str, ...]] = Counter()
    for path, anchor, lines in _sections(page, fetch):
        headings = tuple(each[:_HEADING_CHARACTERS] for each in path)
        if path:
            at = _find_line(unbroken, path[-1], at) + len(path[-1])
        pieces: list[_Piece] = []
        for line in lines:
            start = _find_line(page.text, line.text, at)
            pieces += _pieces(line, start)
            at = start + len(line.text)
        for run in _runs(pieces):
            numbers[headings] += 1
            end = run[-1].start + len(run[-1].text)
            name = _id(page, headings, numbers[headings])
            passages.append(Passage(name, title, headings, anchor, run[0].start, end, _lines(run)))
    if not passages and (text := page.text[:PASSAGE_BYTES].strip() or title):
        lines = [Line(each) for each in text.split("\n")]
        return [Passage(_id(page, (), 1), title, (), "", 0, len(page.text[:PASSAGE_BYTES]), lines)]
    return passages


def _id(page: Page, headings: tuple[str, ...], number: int) -> str:
    place = "\n".join([*headings, str(number)])
    return f"{url_id(page.url).hex()}-{xxh3_64_hexdigest(place.encode())}"


def _find_line(text: str, line: str, at: int) -> int:
    return max(text.find(line, at), at)


def _sections(page: Page, fetch: Fetch | None) -> Iterator[Section]:
    try:
        if fetch and fetch.body and page.content_type == "application/pdf":
            yield from _pdf_sections(page, fetch.body)
            return
        sections = sections_of(page, fetch)
    except Exception as error:
        # The text may come from a user's own parser, and the body be too much for ours.
        logger.warning("%s is cut into passages by its text alone: %r", page.url, error)
        sections = sections_of(page, None)
    # A heading without an id is reached by the nearest one above it that has one.
    anchors: dict[tuple[str, ...], str] = {}
    for path, anchor, lines in sections:
        anchors[path] = anchor or anchors.get(path[:-1], "")
        yield Section(path, anchors[path], lines)


def _pdf_sections(page: Page, body: bytes) -> list[Section]:
    """The stored text has no page breaks, so each page's opening letters are looked up in it."""
    from webmine.parse.documents.pdf import page_texts

    lines = [line for line in page.text.split("\n") if line.strip()]
    letters = [_NOT_LETTERS.sub("", line) for line in lines]
    whole, starts, numbers, at = "".join(letters), [0], [1], 0
    for number, text in enumerate(page_texts(body), 1):
        own = _NOT_LETTERS.sub("", text)
        for skipped in range(0, min(len(own), 4 * _OPENING_LETTERS), _OPENING_LETTERS):
            if (found := whole.find(own[skipped : skipped + _OPENING_LETTERS], at)) >= 0:
                starts.append(max(found - skipped, at))
                numbers.append(number)
                at = found + (len(own) - skipped + 1) // 2
                break
        if at >= len(whole):
            break
    pages: dict[int, list[Line]] = {}
    at = 0
    for line, own in zip(lines, letters, strict=True):
        number = numbers[bisect_right(starts, at + len(own) // 2) - 1]
        pages.setdefault(number, []).append(Line(line))
        at += len(own)
    return [Section((), f"page={number}", each) for number, each in pages.items()]


def _size(text: str) -> int:
    return len(text.encode())


def _pieces(line: Line, start: int) -> Iterator[_Piece]:
    """A long line may be cut after a sentence, and a long sentence after a word."""
    if _size(line.text) <= PASSAGE_BYTES:
        yield _Piece(start, line.text, line, start)
        return
    at = start
    for sentence in _SENTENCE.findall(line.text):
        for text in [sentence] if _size(sentence) <= PASSAGE_BYTES else _WORD.findall(sentence):
            yield _Piece(at, text, line, start)
            at += len(text)


def _runs(pieces: Sequence[_Piece]) -> Iterator[list[_Piece]]:
    """Make runs of about one size, so that no section ends in a scrap."""
    left = sum(_size(each.text) for each in pieces)
    run: list[_Piece] = []
    size, target = 0, 0.0
    for piece in pieces:
        more = _size(piece.text)
        if size and (size + more > PASSAGE_BYTES or size + more / 2 > target):
            yield run
            run, size, left = [], 0, left - size
        if not size:
            target = left / max(math.ceil(left / PASSAGE_BYTES), 1)
        run.append(piece)
        size += more
    if size:
        yield run


def _lines(run: Sequence[_Piece]) -> list[Line]:
    lines = []
    for (_, line), pieces in groupby(run, lambda piece: (piece.line_start, piece.line)):
        text = "".join(each.text for each in pieces)
        if text != line.text:
            # A part of a table's row has no cells.
            part = line._replace(text=text, written=line.written and text)
            line = Line(text) if line.kind == "row" else part
        lines.append(line)
    return lines
