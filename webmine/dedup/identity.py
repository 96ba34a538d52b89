"""What tells a page from others that share nearly all its text: its title and identifying words.

Two products may differ in one word of 300, and so may two copies of one article. What counts is
which word it is.
"""

from __future__ import annotations

import re
import struct
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from webmine.dedup import vocabulary
from webmine.dedup.shingles import word_hashes
from webmine.utils.figures import VOLATILE_LABEL, Figure, stable_figures, without_clock

# What identifies a long page stands near its start or its end.
_HEAD_CHARACTERS = 5000
_TAIL_CHARACTERS = 1500
_MAX_WORDS = 5000
_MAX_FIGURES = 150
_MAX_VALUES = 150
_MAX_TITLE_CHARACTERS = 500
_FIRST_LINES = 3
_MAX_HEADING_CHARACTERS = 120
# A shorter number needs a label or a unit.
_MIN_FIGURE_LENGTH = 3

_TITLE_SEPARATOR = re.compile(r"\s[-/>~_]+\s|::|:\s|[|｜–—·•«»：()\[\]（）【】]")
_WORD = re.compile(r"[^\s!-\"$-*,-/:-@\[-`{-~‘-‟…]+")
_PROPERTY = re.compile(r"\n([^\n:：\t|\d]{1,25}+[:：\t|][^\n\d]{1,30})(?=\n)")
_UNIT = re.compile(
    r" ?(?:[mck]?m|[mk]?g|[mc]?l|[kmgt]b|k?w|v|oz|lbs?|inch|x|pack|pcs|stück|см|мм|кг)\b| ?[€$£%\"]"
)
_YEAR = re.compile(r"(?:19|20)\d\d(?:-\d+)?")
_URL = re.compile(r"://\S+")
_SIZES = struct.Struct("<6B")


class Identity(NamedTuple):
    """Hashes of the parts of a page that say which thing it is about."""

    title: tuple[int, ...]
    """The parts between its separators, without those like "Print"."""
    variants: tuple[int, ...]
    """The parts of the title that cannot be a site's name, as they have a figure or a colour.
    For a reply, also all its words."""
    headings: tuple[int, ...]
    """The first lines. The very first is 0 unless it looks like a heading."""
    numbers: tuple[int, ...]
    """The figures with a label such as "Article number"."""
    figures: tuple[int, ...]
    properties: tuple[int, ...]
    """Colours, what follows words like "size", and short lines like "Finish: oak"."""

    @classmethod
    def of(cls, text: str, title: str, words: NDArray[np.uint32]) -> Identity:
        """*words* are the hashes of the text's words."""
        parts = list(dict.fromkeys(_title_parts(title)))[:_MAX_VALUES]
        if len(text) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
            head, tail = text[:_HEAD_CHARACTERS], text[-_TAIL_CHARACTERS:]
            text = head.rpartition(" ")[0] + "\n" + tail.partition(" ")[2]
        text = _URL.sub("", text)
        figures = stable_figures(text, _MAX_FIGURES)
        # A reply may quote a long mail and add one line, so every word of it counts.
        is_reply = vocabulary.REPLY.search(title, 0, _MAX_TITLE_CHARACTERS)
        wording = (xxh32_intdigest(words.tobytes()),) if is_reply else ()
        return cls(
            tuple(map(_hash, parts)),
            _hashes(filter(_is_variant, parts)) + wording,
            _headings(text),
            _hashes(each.text for each in figures if each.labelled),
            _hashes(each.text for each in figures if _identifies(each)),
            _properties(text, words[:_MAX_WORDS]),
        )

    @classmethod
    def read(cls, packed: bytes, start: int) -> tuple[Identity, int]:
        """Return the identity that begins at *start*, and where it ends."""
        ends = [0, *accumulate(_SIZES.unpack_from(packed, start))]
        values = struct.unpack_from(f"<{ends[-1]}I", packed, start + _SIZES.size)
        identity = cls._make([values[first:last] for first, last in pairwise(ends)])
        return identity, start + _SIZES.size + 4 * len(values)

    def pack(self) -> bytes:
        values = [value for part in self for value in part]
        return _SIZES.pack(*map(len, self)) + struct.pack(f"<{len(values)}I", *values)

    def keys(self) -> list[bytes]:
        """Return what a page shares with its copies, and with few of its siblings."""
        own = self.variants, self.numbers, self.figures, self.properties, self.headings[:1]
        return [repr((title, own)).encode() for title in {self.title[:1]: 0, self.title: 0}]

    def same_name(self, other: Identity, *, same_site: bool) -> bool:
        """Whether title and heading agree, but for a site's name."""
        ours, theirs = self.headings, other.headings
        if ours[0] and theirs[0] and ours[0] not in theirs and theirs[0] not in ours:
            return False
        if not (self.title and other.title):
            return True
        if self.title == other.title:
            return self.variants == other.variants
        shared = set(self.title) & set(other.title)
        if not shared or self.variants != other.variants:
            return False
        if same_site and len(shared) < min(len(self.title), len(other.title)):
            return False
        # The site's name comes last, unless the heading shows which part is the page's own.
        return (
            self.title[0] == other.title[0]
            or len(shared) == len(self.title) == len(other.title)
            or not shared.isdisjoint({ours[0], theirs[0]})
        )

    def same_figures(self, other: Identity) -> bool:
        return _agree(self.numbers, other.numbers) and _agree(self.figures, other.figures)

    def same_properties(self, other: Identity) -> bool:
        return _agree(self.properties, other.properties)


def _agree(ours: tuple[int, ...], theirs: tuple[int, ...]) -> bool:
    """A value that only one page has is an addition. If each has one, they are alternatives."""
    return ours == theirs or set(ours) <= set(theirs) or set(theirs) <= set(ours)


def _title_parts(title: str) -> Iterable[str]:
    folded = unicodedata.normalize("NFC", title[:_MAX_TITLE_CHARACTERS]).casefold()
    for part in _TITLE_SEPARATOR.split(without_clock(folded)):
        words = _WORD.findall(part)
        if words and not vocabulary.names_a_view(words):
            yield " ".join(words)


def _is_variant(part: str) -> bool:
    words = part.split()
    return any(map(str.isdigit, part)) or (
        len(words) <= 2 and not vocabulary.VARIANTS.isdisjoint(words)
    )


@lru_cache(1024)
def _name(line: str) -> str:
    """A line whose only figures are a timestamp, a counter or a session id names nothing."""
    if any(map(str.isdigit, line)) and not stable_figures(line, _MAX_FIGURES):
        return ""
    return " ".join(_title_parts(line))


def _headings(text: str) -> tuple[int, ...]:
    *lines, _ = text.split("\n", _FIRST_LINES)
    names = [_name(line) if len(line) <= _MAX_HEADING_CHARACTERS else "" for line in lines]
    if not (names and names[0]) or _is_notice(lines[0]):
        return (0, *map(_hash, names[1:]))
    return tuple(map(_hash, names))


def _is_notice(line: str) -> bool:
    """Whether a line is like "Session: kqzw"."""
    label, colon, _ = line.lower().partition(":")
    return bool(colon and VOLATILE_LABEL.search(label))


def _identifies(figure: Figure) -> bool:
    if figure.labelled or _UNIT.match(figure.after):
        return True
    if figure.text.isdigit() and len(figure.text) < _MIN_FIGURE_LENGTH:
        return figure.before.endswith((": ", "：", "\t", "| ", "#", "€", "$", "£"))
    return not _YEAR.fullmatch(figure.text)


def _properties(text: str, words: NDArray[np.uint32]) -> tuple[int, ...]:
    colours, labels, slots = _vocabulary()
    places = slots.take(words.astype(np.uint16)).nonzero()[0]
    pairs = list(
        zip(words[places].tolist(), words.take(places + 1, mode="clip").tolist(), strict=True)
    )
    lines = (line.lower() for line in _PROPERTY.findall(f"\n{text}\n"))
    found = {
        *(word for word, _ in pairs if word in colours),
        *((31 * word + value) % 2**32 for word, value in pairs if word in labels),
        *(
            _hash(" ".join(_WORD.findall(each)))
            for each in lines
            if not VOLATILE_LABEL.search(each)
        ),
    }
    return tuple(sorted(found)[:_MAX_VALUES])


@cache
def _vocabulary() -> tuple[set[int], set[int], NDArray[np.bool_]]:
    """Return the hashes of colours and of labels, and a table of their low 16 bits."""
    colours, labels = (word_hashes(" ".join(e)) for e in (vocabulary.COLOURS, vocabulary.LABELS))
    slots = np.zeros(2**16, bool)
    slots[np.concatenate((colours, labels)).astype(np.uint16)] = True
    return set(colours.tolist()), set(labels.tolist()), slots


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode(errors="replace"))


def _hashes(texts: Iterable[str]) -> tuple[int, ...]:
    return tuple(sorted(set(map(_hash, texts))))


_LANGUAGE = re.compile(
    rf"(?:(?<=[/.])|(?<=lang=)|(?<=hl=))(?:{vocabulary.LANGUAGES})(?:[-_][a-z]{{2,4}})?(?=[/.&]|$)",
    re.I,
)


@lru_cache(4096)
def without_language(url: str) -> str:
    """Return a URL with its language codes masked, as all the page's translations have it."""
    return _LANGUAGE.sub("*", url)
