"""Finds the lines that pages share, by hashes that are sorted on disk.

Memory holds a few numbers for each page and one of 256 parts of the hashes, never the text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from webmine.corpus.quality import letters_by_line
from webmine.dedup.vocabulary import MAIL_PREFIXES
from webmine.language.hints import has_ambiguous_code, names_other_language
from webmine.models import Page
from webmine.search.listings import is_list_page
from webmine.urls.normalize import host_of

PARAGRAPH_LETTERS = 50
# A line is boilerplate on so many pages of a host, and on such a share of them.
BOILERPLATE_PAGES = 5
PARAGRAPH_SHARE, SHORT_LINE_SHARE = 0.25, 0.5

_PARTS = 256
_BUFFERED_LINES = 500_000
_RECORD = np.dtype([("key", "<u8"), ("page", "<u4"), ("letters", "<u2"), ("line", "<u2")])
_MOST = 2**16 - 1
_PAGE = np.dtype(
    {
        "names": (
            *("url", "host", "characters", "published"),
            *("subject", "prefix", "is_listing", "is_untranslated"),
        ),
        "formats": ("u8", "u8", "u4", "f8", "u8", "u1", "?", "?"),
    }
)
# With so many other pages in full, a page is a compilation however much else it has. A shorter
# page than a chapter may be that of a photo, with its caption.
_MANY_CHAPTERS = 5
_CHAPTER_LETTERS = 300
_UNDATED = 2**50
# Archives add the sender or the date, to a mail and its replies alike.
_AFTER_SUBJECT = re.compile(r" (?:-|from) ")
_BARE_RE, _SPACED_RE = 1, 2

Keys = NDArray[np.uint64]
Records = NDArray[np.void]


class RepeatedLines:
    """The boilerplate of each host, and the one page that keeps each shared paragraph."""

    def __init__(self, pages: Iterable[Page], folder: Path) -> None:
        by_host, by_text = _SpilledLines(folder / "by-host"), _SpilledLines(folder / "by-text")
        rows = bytearray()
        for number, page in enumerate(pages):
            keys, letters = _keys(page.text.split("\n")), letters_by_line(page.text)
            rows += (row := _page_row(page)).tobytes()
            by_host.add(keys ^ row["host"], number, letters, least=1)
            by_text.add(keys, number, letters, least=PARAGRAPH_LETTERS)
        table = np.frombuffer(rows, _PAGE)
        _, host, host_sizes = np.unique(table["host"], return_inverse=True, return_counts=True)
        files = [folder / name for name in ("boilerplate", "shared", "owners")]
        with files[0].open("wb") as boilerplate:
            boilerplate.writelines(_boilerplate(by_host, host_sizes[host]))
        self._boilerplate = _mapped(files[0])
        with files[1].open("wb") as shared, files[2].open("wb") as owners:
            for keys, owner in _Owners(by_text, table, self._boilerplate):
                shared.write(keys.tobytes())
                owners.write(table["url"][owner].tobytes())
        self._shared, self._owners = map(_mapped, files[1:])

    def boilerplate(self, url: str, lines: Sequence[str]) -> list[bool]:
        """Say for each line whether it stands all over the page's host."""
        found, _ = _look_up(self._boilerplate, _keys(lines) ^ np.uint64(_host_key(url)))
        return list(found.tolist())

    def kept_elsewhere(self, url: str, lines: Sequence[str]) -> list[bool]:
        """Say for each line whether it is a paragraph that another page keeps."""
        found, places = _look_up(self._shared, _keys(lines))
        found[found] = self._owners[places[found]] != _hash(url)
        return list(found.tolist())


class _SpilledLines:
    """Each page's distinct lines, in files by the first byte of their hash."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._buffer = bytearray()

    def add(self, keys: Keys, page: int, letters: NDArray[np.int64], least: int) -> None:
        _, first = np.unique(keys, return_index=True)
        first = first[letters[first] >= least]
        records = np.empty(len(first), _RECORD)
        records["key"], records["page"] = keys[first], page
        records["letters"] = np.minimum(letters[first], _MOST)
        records["line"] = np.minimum(first, _MOST)
        self._buffer += records.tobytes()
        if len(self._buffer) >= _BUFFERED_LINES * _RECORD.itemsize:
            self._flush()

    def parts(self) -> Iterator[Records]:
        """Yield the records in the order of their keys, a part at a time."""
        self._flush()
        for file in sorted(self._folder.iterdir()):
            yield _by_key(np.fromfile(file, _RECORD))

    def rewrite(self, kept: Callable[[Records], Records]) -> None:
        """Replace each part by those of its records that are *kept*."""
        self._flush()
        for file in self._folder.iterdir():
            kept(_by_key(np.fromfile(file, _RECORD))).tofile(file)

    def _flush(self) -> None:
        records = _by_key(np.frombuffer(self._buffer, _RECORD))
        self._buffer = bytearray()
        starts = (records["key"] >> np.uint64(56)).searchsorted(np.arange(1, _PARTS, dtype="u8"))
        for number, part in enumerate(np.split(records, starts)):
            if len(part):
                with (self._folder / f"{number:02x}").open("ab") as file:
                    file.write(part.tobytes())


def _boilerplate(lines: _SpilledLines, host_sizes: NDArray[np.intp]) -> Iterator[bytes]:
    for part in lines.parts():
        keys, first, pages = np.unique(part["key"], return_index=True, return_counts=True)
        is_paragraph = part["letters"][first] >= PARAGRAPH_LETTERS
        share = np.where(is_paragraph, PARAGRAPH_SHARE, SHORT_LINE_SHARE)
        least = np.maximum(share * host_sizes[part["page"][first]], BOILERPLATE_PAGES)
        yield keys[pages >= least].tobytes()


class _Owners:
    """Chooses the page that keeps each shared paragraph, by the rules in docs/corpus.md."""

    def __init__(self, lines: _SpilledLines, pages: Records, boilerplate: Keys) -> None:
        self._lines, self._pages, self._boilerplate = lines, pages, boilerplate
        subjects, prefixes = pages["subject"], pages["prefix"]
        # "Re:Zero" is a reply only if there is a "Zero".
        has_original = np.isin(subjects, subjects[prefixes == 0])
        self._is_reply = (prefixes == _SPACED_RE) | ((prefixes == _BARE_RE) & has_original)
        self._whole, self._own = np.zeros((2, len(pages)))
        self._opening = np.full(len(pages), _MOST, np.uint16)
        lines.rewrite(self._measure)
        self._gathered = self._count_gathered()
        for part in map(self._content, lines.parts()):
            sources = part[(self._gathered[part["page"]] == 0) & ~self._is_quoted(part)]
            _add_letters(self._own, sources[~_is_shared(sources)])

    def __iter__(self) -> Iterator[tuple[Keys, NDArray[np.uint32]]]:
        """A page on whose host the paragraph is boilerplate comes last: it would not keep it."""
        for part in self._lines.parts():
            page = part["page"]
            own_share = self._own[page] / np.maximum(self._whole[page], 1)
            by_text = (page, self._pages["characters"][page], -own_share)
            by_kind = (self._gathered[page], self._pages["is_untranslated"][page])
            by_place = (self._is_quoted(part), self._is_boilerplate(part))
            part = part[np.lexsort((*by_text, *by_kind, *by_place, part["key"]))]
            keys, first = np.unique(part["key"], return_index=True)
            yield keys, part["page"][first]

    def _measure(self, part: Records) -> Records:
        """Note each page's letters and its opening, the first shared line. Return the shared."""
        is_shared, is_content = _is_shared(part), ~self._is_boilerplate(part)
        _add_letters(self._whole, part[is_content])
        _add_letters(self._own, part[is_content & ~is_shared])
        shared = part[is_content & is_shared]
        np.minimum.at(self._opening, shared["page"], shared["line"])
        return part[is_shared]

    def _count_gathered(self) -> NDArray[np.int64]:
        """Return how many pages' openings each compilation has, and 0 for any other page.

        A page has another *in full* if it has the opening of a shorter, mostly shared page.
        """
        openings, in_full, chapters = np.zeros((3, len(self._pages)), np.int64)
        is_mostly_shared = 2 * self._own < self._whole
        sizes = np.where(is_mostly_shared, self._whole, np.inf)
        # A mail does not gather the replies that each quote a part of it.
        is_answered = np.isin(self._pages["subject"], self._pages["subject"][self._is_reply])
        is_answer = self._is_reply & (self._own > 0)
        for part in map(self._content, self._lines.parts()):
            page = part["page"]
            opens = part["line"] == self._opening[page]
            of_all, without_answers = (
                _of_paragraph(np.minimum, part, np.where(counted, sizes[page], np.inf))
                for counted in (opens, opens & ~is_answer[page])
            )
            shortest = np.where(is_answered[page], without_answers, of_all)
            np.add.at(openings, page, _of_paragraph(np.maximum, part, opens).astype(np.int64))
            is_in_full = (shortest < self._whole[page]).astype(np.int64)
            np.add.at(in_full, page, is_in_full)
            np.add.at(chapters, page, is_in_full * (shortest >= _CHAPTER_LETTERS))
        # One page in full may be a teaser: a tag's page with nothing but this article's opening.
        has_several = (in_full > 1) | ((in_full > 0) & (openings > 2))
        gathers = (has_several & is_mostly_shared) | (chapters >= _MANY_CHAPTERS)
        is_compilation = (gathers & ~self._is_reply) | self._pages["is_listing"]
        return np.where(is_compilation, openings, 0)

    def _is_quoted(self, part: Records) -> NDArray[np.bool_]:
        """Tell the copies in replies that an earlier page has too."""
        is_reply = self._is_reply[part["page"]]
        # Of two mails with the same date, or with none, the reply is the later.
        times = self._pages["published"][part["page"]] + is_reply
        written = np.where(self._gathered[part["page"]], np.inf, times)
        return np.asarray(is_reply & (times > _of_paragraph(np.minimum, part, written)))

    def _is_boilerplate(self, part: Records) -> NDArray[np.bool_]:
        return _look_up(self._boilerplate, part["key"] ^ self._pages["host"][part["page"]])[0]

    def _content(self, part: Records) -> Records:
        return part[~self._is_boilerplate(part)]


def _page_row(page: Page) -> Records:
    published = page.published.timestamp() if page.published else _UNDATED
    found = MAIL_PREFIXES.match(page.title)
    assert found
    prefix = 0 if not found["re"] else _SPACED_RE if found["space"] else _BARE_RE
    subject, *added = _AFTER_SUBJECT.split(page.title[found.end() :])
    kinds = _hash(f"{subject} {len(added)}"), prefix, is_list_page(page)
    facts = _hash(page.url), _host_key(page.url), len(page.text), published
    is_foreign = names_other_language(page.url, page.language) and not has_ambiguous_code(page.url)
    return np.array((*facts, *kinds, is_foreign), _PAGE)


def _add_letters(sums: NDArray[np.float64], part: Records) -> None:
    np.add.at(sums, part["page"], part["letters"].astype(float))


def _of_paragraph(reduction: np.ufunc, part: Records, values: NDArray[Any]) -> NDArray[Any]:
    """Return for each record the reduction of the values of all that have its key."""
    _, first, pages = np.unique(part["key"], return_index=True, return_counts=True)
    return np.repeat(reduction.reduceat(values, first), pages)


def _is_shared(part: Records) -> NDArray[np.bool_]:
    _, pages = np.unique(part["key"], return_counts=True)
    return np.repeat(pages > 1, pages)


def _by_key(records: Records) -> Records:
    return records[records["key"].argsort()]


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def _host_key(url: str) -> int:
    """A line's key on a host is XORed with this. Unseeded, it would cancel the host's own name."""
    return xxh3_64_intdigest(host_of(url).encode(), seed=1)


def _keys(lines: Sequence[str]) -> Keys:
    return np.array([xxh3_64_intdigest(line.encode()) for line in lines], np.uint64)


def _mapped(file: Path) -> Keys:
    if not file.stat().st_size:
        return np.zeros(0, np.uint64)
    return np.asarray(np.memmap(file, np.uint64, "r"))


def _look_up(table: Keys, keys: Keys) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    places = table.searchsorted(keys)
    found = places < len(table)
    found[found] = table[places[found]] == keys[found]
    return found, places
