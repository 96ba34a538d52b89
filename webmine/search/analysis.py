"""The analyzer: a page into the columns that an engine matches and the record that is scored."""

from __future__ import annotations

import json
import math
import re
import string
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from xxhash import xxh3_64_intdigest

from webmine.models import Page
from webmine.search.engine import Document
from webmine.search.labels import day_number, page_labels, plain_name, type_name
from webmine.search.listings import is_listing, is_teaser_list
from webmine.search.numbers import number_entries
from webmine.search.terms import (
    HEAD,
    SCORED_FIELDS,
    SMALLEST_TITLE_SHARE,
    STEM_COLUMNS,
    TITLE_SHARES,
    TITLES,
    TOKEN,
    VARIANTS,
    WORD_COLUMNS,
    Field,
    Record,
    heading_label,
    naming_labels,
    page_key,
    term_hash,
    title_label,
)
from webmine.search.titles import is_home_link, listed_title, other_name, short_title
from webmine.search.variants import joined_entries, word_entries
from webmine.search.words import find_words, fold, spelling, stem
from webmine.store.index_pages import Anchors, PageStamp
from webmine.urls.normalize import host_of, unicode_host

MAX_WORDS = {Field.BODY: 1_500_000, Field.MARGIN: 200_000}
MAX_TITLE_CHARACTERS = 1000
UNDATED = -(2**62)

_MAX_OTHER_WORDS = 20_000
# Positions left empty between two anchor texts or values, so that they do not count as close.
_GAP = bytes(50 * TOKEN.itemsize)
_BLOCK_CHARACTERS = 500
_BLOCK_END = re.compile(r"[\s。、，]")
_CACHE_SIZE = 1_200_000
_LONGEST_CACHED = 200
_PUNCTUATION = string.punctuation.replace("+", "").replace("#", "") + "“”„«»‘’"
_DIGITS = re.compile(r"[\W\d_]+")
_NUMBERING = re.compile(r"^\d+\.(?:\d+\.?)*(?:-\d+)?\s")
_TOKEN = struct.Struct("<II")
# Neither UTF-8 nor a term's hash has this byte.
_END = b"\xff"
# How far below every page a listing starts, in link weights.
_LISTING_MERIT = 3


class Tokens(NamedTuple):
    """An analysed text. Each term in it is followed by a space."""

    words: str = ""
    stems: str = ""
    hashes: bytes = b""
    entries: str = ""

    def cut(self, most: int) -> Tokens:
        if len(self.hashes) <= most * TOKEN.itemsize:
            return self
        words, stems = (" ".join(each.split(" ", most)[:most]) + " " for each in self[:2])
        return Tokens(words, stems, self.hashes[: most * TOKEN.itemsize], self.entries)


_PARTS = len(Tokens._fields)


class _Tokenizer(dict[str, bytes]):
    """The tokens of each piece of text between spaces. Most pieces have been seen before.

    Each word's parts of ``Tokens`` are packed into one value, each followed by ``_END``, since a
    lookup mostly waits for memory.
    """

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, piece: str) -> bytes:
        if (bare := piece.strip(_PUNCTUATION)) != piece:
            packed = self[bare]
        elif (words := find_words(piece)) != [piece]:
            packed = self._packed(words)
            for entry in joined_entries(piece, self._language) if words else ():
                packed = packed[:-1] + f"{entry} ".encode() + _END
        elif piece.istitle() and piece.isascii() and piece.isalpha():
            packed = self[piece.lower()]
        else:
            packed = self._word(piece)
        if len(piece) < _LONGEST_CACHED:
            self[piece] = packed
        return packed

    def _word(self, written: str) -> bytes:
        word, word_stem = fold(written), stem(spelling(written), self._language)
        term = f"{word_stem}/{self._language}"
        entries = " ".join(word_entries(written, word, word_stem, self._language))
        hashes = _TOKEN.pack(term_hash(term), term_hash(word))
        spaced = f"{entries} ".encode() if entries else b""
        return _END.join((f"{word} ".encode(), f"{term} ".encode(), hashes, spaced, b""))

    def _packed(self, pieces: Iterable[str]) -> bytes:
        return b"".join(map(self.__getitem__, pieces))

    def of(self, text: str) -> Tokens:
        return _unpacked(self._packed(text.split()))

    def words_of(self, text: str) -> list[str]:
        return b"".join(self._packed(text.split()).split(_END)[::_PARTS]).decode().split()

    def in_blocks(self, text: str) -> tuple[Tokens, list[int]]:
        """Also return pairs of an offset and its word's position, where a snippet can start."""
        blocks, marks, start, position = [], [], 0, 0
        while start < len(text):
            found = _BLOCK_END.search(text, start + _BLOCK_CHARACTERS)
            end = found.end() if found else len(text)
            blocks.append(block := self._packed(text[start:end].split()))
            marks += [start, position]
            start, position = end, position + block.count(_END) // _PARTS
        return _unpacked(b"".join(blocks)), marks


def _unpacked(packed: bytes) -> Tokens:
    parts = packed.split(_END)
    words, stems, hashes, entries = (b"".join(parts[at::_PARTS]) for at in range(_PARTS))
    return Tokens(words.decode(), stems.decode(), hashes, entries.decode())


class Analyzer:
    """Tokenises and stems pages for the index."""

    def __init__(self) -> None:
        self._tokenizers: dict[str, _Tokenizer] = {}

    def analyze(self, page: Page, stamp: PageStamp, own: dict[str, list[str]]) -> Document:
        names = {
            "host": host_of(page.url),
            "language": plain_name(page.language),
            "type": type_name(page.content_type),
        }
        texts = {
            "body": page.text,
            "margin": _margin(page.text, page.full_text),
            "description": page.description or page.meta.get("description", ""),
        }
        if stamp.has_boilerplate_description:
            texts |= {"margin": f"{texts['margin']}\n{texts['description']}", "description": ""}
        fields, blocks = self._fields(page, texts, stamp.anchors, own)
        if "nosnippet" in page.meta.get("robots", "").lower():
            texts = dict.fromkeys(texts, "")
        if name := texts["body"] and other_name(page, stamp.anchors):
            fields[Field.LABEL].append(_labels(naming_labels(page.title, name)))
        lengths = [
            sum(len(each.hashes) for each in fields[f]) // TOKEN.itemsize for f in SCORED_FIELDS
        ]
        streams = [_GAP.join(each.hashes for each in fields[field]) for field in Field]
        sizes = [len(stream) // TOKEN.itemsize for stream in streams]
        date = int(dated.timestamp()) if (dated := page.published or page.date) else UNDATED
        listing = is_listing(page)
        traits = (_fingerprint(page), _series(page, names), listing, page.teaser_share)
        head = (page_key(stamp.id), sizes, lengths, stamp.prior, date, *traits)
        details = {"description": texts["description"], "fields": own, "blocks": blocks}
        details |= {"name": name} if name else {}
        record = Record(
            np.array(head, HEAD).tobytes().hex(),
            b"".join(streams).decode(),
            "\n".join([page.url, *names.values()]),
            lambda: (json.dumps(_shown(page) | details), texts["body"], texts["margin"]),
        )
        return Document(
            stamp.id,
            index_stamp(stamp),
            _columns(fields, page),
            names | {"path": f"/{unquote(page.url.partition('//')[2].partition('/')[2])}"},
            day_number(page.date or page.fetched_at),
            date,
            stamp.prior,
            0 if listing else _LISTING_MERIT + stamp.prior / (stamp.prior + 1),
            lengths,
            record,
        )

    def _fields(
        self, page: Page, texts: dict[str, str], anchors: Anchors, own: dict[str, list[str]]
    ) -> tuple[dict[Field, list[Tokens]], dict[str, list[int]]]:
        if sum(map(len, self._tokenizers.values())) > _CACHE_SIZE:
            self._tokenizers.clear()
        language = plain_name(page.language)
        tokens = self._tokenizers.setdefault(language, _Tokenizer(language))
        host, _, path = page.url.partition("//")[2].partition("/")
        hosts = dict.fromkeys((unicode_host(host), host))
        body, body_blocks = tokens.in_blocks(page.text)
        margin, margin_blocks = tokens.in_blocks(texts["margin"])
        # Though they stand beside the main text, these are no part of a menu.
        about = [each for each in (page.author, *page.tags) if each and each in texts["margin"]]
        title, headline = listed_title(page), short_title(page)
        anchors = [(text, 1 if is_home_link(page, text) else times) for text, times in anchors]
        values: dict[Field, Iterable[Tokens]] = {
            Field.URL: [tokens.of(f"{each} {unquote(path)}") for each in hosts],
            Field.ANCHOR: chain.from_iterable([tokens.of(text)] * times for text, times in anchors),
            Field.HOST: [tokens.of(each) for each in hosts],
            Field.TITLE: [tokens.of(title)],
            Field.BODY: [body],
            Field.MARGIN: [margin],
            Field.DESCRIPTION: [tokens.of(texts["description"])],
            Field.HEADING: [tokens.of(" ".join([*page.headings, *about]))],
            Field.HEADLINE: [tokens.of(headline)],
            Field.LABEL: [
                *(_own(name, value) for name in own for value in own[name]),
                _name_labels(page, (title, headline), tokens),
            ],
        }
        fields = {
            f: _within(each, MAX_WORDS.get(f, _MAX_OTHER_WORDS)) for f, each in values.items()
        }
        return fields, {"body": body_blocks, "margin": margin_blocks}


def index_stamp(page: PageStamp) -> int:
    """A new rank alone has a page indexed again only if it changes the choice of candidates."""
    tier = round(4 * math.log2(max(page.prior, 1e-9)))
    return xxh3_64_intdigest(page.version + repr((page.anchors, tier)).encode())


def _margin(text: str, full_text: str) -> str:
    """Return the lines that a page shows besides its main text."""
    if full_text == text:
        return ""
    main = {line.strip() for line in text.splitlines()}
    return "\n".join(line for line in full_text.splitlines() if line.strip() not in main)


def _own(name: str, value: str) -> Tokens:
    return _labels([fold(f"{name}:{word}") for word in find_words(value)])


def _name_labels(page: Page, titles: Sequence[str], tokens: _Tokenizer) -> Tokens:
    """Those of its titles, sections and entries. A list's headings are other pages' titles."""
    names = dict.fromkeys([*titles, *(_NUMBERING.sub("", each) for each in titles)])
    labels = [title_label(tokens.words_of(each)) for each in names]
    headings = () if is_teaser_list(page) else (e for e in page.headings if e != page.headline)
    labels += (heading_label(tokens.words_of(_NUMBERING.sub("", each))) for each in headings)
    labels += (heading_label(tokens.words_of(each)) for each in page.defined_terms)
    return _labels(list(dict.fromkeys(filter(None, labels))))


def _labels(words: Sequence[str]) -> Tokens:
    return Tokens(" ".join(words), "", b"".join(_TOKEN.pack(0, term_hash(each)) for each in words))


def _within(values: Iterable[Tokens], most: int) -> list[Tokens]:
    kept = []
    for value in values:
        if most > 0 and value.hashes:
            kept.append(value.cut(most))
            most -= len(value.hashes) // TOKEN.itemsize
    return kept


def _columns(fields: dict[Field, list[Tokens]], page: Page) -> dict[str, list[str]]:
    content = [each for f in SCORED_FIELDS if f is not Field.MARGIN for each in fields[f]]
    columns = {
        name: list(dict.fromkeys(each.words for each in fields[field]))
        for field, name in WORD_COLUMNS.items()
    }
    for field, name in STEM_COLUMNS.items():
        columns[name] = _one([each.stems for each in (content if field is None else fields[field])])
    # An engine compares a field's length with the average, which must not fall below one word.
    for field in (Field.TITLE, Field.ANCHOR):
        columns[STEM_COLUMNS[field]] = columns[STEM_COLUMNS[field]] or ["_"]
    columns[TITLE_SHARES] = _title_shares([each for field in TITLES for each in fields[field]])
    numbers = (f"{each} " for each in number_entries(page.text))
    columns[VARIANTS] = _one([*(each.entries for each in content), *numbers])
    labels = page_labels(host_of(page.url), plain_name(page.language), page.content_type)
    columns[WORD_COLUMNS[Field.LABEL]] += dict.fromkeys(labels)
    return {name: values for name, values in columns.items() if values}


def _title_shares(titles: Sequence[Tokens]) -> list[str]:
    shares: dict[str, int] = {}
    for words in (title.words.split() for title in titles):
        for word, count in Counter(words).items():
            shares[word] = min(round(len(words) / count), shares.get(word, len(words)))
    return [f"{word}/{n}" for word, n in shares.items() if n <= SMALLEST_TITLE_SHARE]


def _one(texts: Sequence[str]) -> list[str]:
    return [joined] if (joined := "".join(texts)) else []


def _fingerprint(page: Page) -> int:
    return xxh3_64_intdigest(f"{page.title}\n{page.text or page.url}".encode())


def _series(page: Page, names: dict[str, str]) -> int:
    """Pages of one site whose titles differ in numbers alone, as years do, are a series."""
    words = _DIGITS.sub(" ", listed_title(page).lower()).strip()
    return (
        xxh3_64_intdigest(f"{names['host']} {names['language']} {words}".encode()) if words else 0
    )


def _shown(page: Page) -> dict[str, object]:
    return {
        "title": listed_title(page)[:MAX_TITLE_CHARACTERS],
        "date": page.date and page.date.isoformat(),
        "published": page.published and page.published.isoformat(),
        "noarchive": page.noarchive,
    }
