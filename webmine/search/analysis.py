"""A page into what the index holds of it: postings for MongoDB, term numbers for Meilisearch."""

from __future__ import annotations

import re
import string
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np

from webmine.models import Page
from webmine.search import terms
from webmine.search.bm25 import Bm25
from webmine.search.labels import page_labels, plain_name
from webmine.search.terms import Field, Floats, Integers
from webmine.search.words import LONGEST_WORD, find_words, fold, is_unspaced, split_words, stem

# With the other fields, this keeps a page's postings under MongoDB's 16 MB.
MAX_WORDS = {Field.BODY: 1_500_000, Field.MARGIN: 200_000}
_MAX_OTHER_WORDS = 20_000
# Positions left empty between two anchor texts or values, so that no phrase spans them.
_GAP = 50
_BLOCK_CHARACTERS = 1000
_BLOCK_END = re.compile(r"[\s。、，]")
_CACHE_SIZE = 1_200_000
_LONGEST_CACHED = 200
_PUNCTUATION = string.punctuation.replace("+", "").replace("#", "") + "“”„«»‘’"

# A token is a word on its way to a posting: term | bucket (5 bits) | unspaced (1) | spelling (16).
_TOKEN = struct.Struct("<Q")
_NO_WORD = bytes(_TOKEN.size)

Anchors = Sequence[tuple[str, int]]


@dataclass(slots=True)
class Analysis:
    """The indexed form of one page: its terms, their positions and its field lengths."""

    lengths: Integers
    """Words in each scored field."""
    buckets: dict[int, bytes]
    blocks: dict[str, bytes]
    """For the body and the margin: pairs of a character offset and the position of its word."""
    _terms: Integers
    _fields: Integers

    def filter_numbers(self, bm25: Bm25, averages: Floats) -> list[int]:
        weights = np.append(bm25.field_weights(self.lengths.astype(float), averages), 0.0)
        distinct, inverse = np.unique(self._terms, return_inverse=True)
        strength = bm25.saturate(np.bincount(inverse, weights[self._fields]).astype(float))
        levels = np.minimum(strength * terms.LEVELS, terms.LEVELS - 1).astype(np.int64)
        outside_margin = np.bincount(inverse, self._fields != Field.MARGIN) > 0
        levels = np.maximum(levels, 1) * outside_margin
        numbers: list[int] = terms.filter_number(distinct, 0, levels).tolist()
        for field, scope in terms.SCOPES.items():
            level = min(self.lengths[field], terms.LEVELS - 1) if field is Field.TITLE else 0
            found = terms.filter_number(self._terms[self._fields == field], scope, level)
            numbers += set(found.tolist())
        return numbers


class _Tokens(dict[str, bytes]):
    """The tokens of each piece of text between spaces. Most pieces have been seen before."""

    def __init__(self, language: str, vocabulary: set[str]) -> None:
        self._language = language
        self._vocabulary = vocabulary

    def __missing__(self, piece: str) -> bytes:
        if (bare := piece.strip(_PUNCTUATION)) != piece:
            tokens = self[bare]
        elif (words := find_words(piece)) != [piece]:
            tokens = b"".join(map(self.__getitem__, words))
        elif (word := fold(piece)) != piece and word.isascii() and word.isalnum():
            tokens = self[word]
        else:
            tokens = _token(word, stem(word, self._language), self._vocabulary)
        if len(piece) < _LONGEST_CACHED:
            self[piece] = tokens
        return tokens

    def of(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.split()))


def _token(word: str, word_stem: str, vocabulary: set[str] | None = None) -> bytes:
    unspaced = is_unspaced(word)
    if vocabulary is not None and not unspaced and len(word) <= LONGEST_WORD:
        vocabulary.add(f"{word}\t{word_stem}")
    head = (terms.term_of(word_stem) << 5 | terms.bucket_of(word_stem)) << 1 | unspaced
    return _TOKEN.pack(head << terms.SPELLING_BITS | terms.spelling_of(word))


class Analyzer:
    """Tokenises and stems a page's fields for the index."""

    def __init__(self) -> None:
        self.vocabulary: set[str] = set()
        """Lines of a word and its stem, seen since the caller last cleared this."""
        self._caches: dict[str, _Tokens] = {}

    def analyze(self, page: Page, anchors: Anchors, own: dict[str, list[str]]) -> Analysis:
        language = plain_name(page.language)
        tokens = self._tokens(language)
        host, _, path = page.url.partition("//")[2].partition("/")
        body, body_blocks = _in_blocks(page.text, tokens)
        margin, margin_blocks = _in_blocks(margin_of(page.text, page.full_text), tokens)
        labels = dict.fromkeys(page_labels(host, language, page.content_type))
        streams = {
            Field.URL: tokens.of(f"{host} {unquote(path)}"),
            Field.ANCHOR: _apart(tokens.of(text) for text, times in anchors for _ in range(times)),
            Field.HOST: tokens.of(host),
            Field.TITLE: tokens.of(page.title),
            Field.BODY: body,
            Field.MARGIN: margin,
            Field.LABEL: _apart(
                [b"".join(_token(each, each) for each in labels), *self._own_tokens(own)]
            ),
        }
        return _analysis(streams, {"body": body_blocks, "margin": margin_blocks})

    def _tokens(self, language: str) -> _Tokens:
        if sum(map(len, self._caches.values())) > _CACHE_SIZE:
            self._caches.clear()
        if language not in self._caches:
            self._caches[language] = _Tokens(language, self.vocabulary)
        return self._caches[language]

    def _own_tokens(self, own: dict[str, list[str]]) -> Iterable[bytes]:
        for name, values in own.items():
            for value in values:
                words = (f"{name}:{word}" for word in split_words(value))
                yield b"".join(_token(word, word, self.vocabulary) for word in words)


def margin_of(text: str, full_text: str) -> str:
    """Return the lines that a page shows besides its main text."""
    if full_text == text:
        return ""
    main = {line.strip() for line in text.splitlines()}
    return "\n".join(line for line in full_text.splitlines() if line.strip() not in main)


def _apart(values: Iterable[bytes]) -> bytes:
    return (_NO_WORD * _GAP).join(values)


def _in_blocks(text: str, tokens: _Tokens) -> tuple[bytes, bytes]:
    """Return the tokens, and marks by which a snippet can start deep in a long text."""
    pieces, marks, start, position = [], [], 0, 0
    while start < len(text):
        found = _BLOCK_END.search(text, start + _BLOCK_CHARACTERS)
        end = found.end() if found else len(text)
        pieces.append(tokens.of(text[start:end]))
        marks += [start, position]
        start, position = end, position + len(pieces[-1]) // _TOKEN.size
    return b"".join(pieces), np.array(marks, "<u4").tobytes()


def _analysis(streams: dict[Field, bytes], blocks: dict[str, bytes]) -> Analysis:
    kept = [
        stream[: MAX_WORDS.get(field, _MAX_OTHER_WORDS) * _TOKEN.size]
        for field, stream in streams.items()
    ]
    tokens = np.frombuffer(b"".join(kept), "<u8")
    sizes = np.array([len(stream) // _TOKEN.size for stream in kept])
    offsets = (np.arange(len(sizes)) << terms.POSITION_BITS) - (sizes.cumsum() - sizes)
    real = np.flatnonzero(tokens)
    tokens, places = tokens[real], np.repeat(offsets, sizes)[real] + real
    fields = places >> terms.POSITION_BITS
    lengths = np.bincount(fields, minlength=len(Field))[: len(terms.SCORED_FIELDS)]

    ids = tokens >> 22
    postings = (ids & terms.CHECK_MASK) << terms.SPELLING_BITS | tokens & 0xFFFF
    postings = postings << terms.PLACE_BITS | places.astype(np.uint64)
    homes = (tokens >> 17).astype(np.uint8) % terms.BUCKETS
    packed = postings[np.argsort(homes, kind="stable")].astype("<u8").tobytes()
    ends = (np.bincount(homes, minlength=terms.BUCKETS).cumsum() * _TOKEN.size).tolist()
    spans = enumerate(zip([0, *ends], ends, strict=False))
    buckets = {bucket: packed[start:end] for bucket, (start, end) in spans if end > start}

    words = ids.astype(np.int64)
    unspaced = (tokens & 0x10000) != 0
    pairs = np.flatnonzero(unspaced[:-1] & unspaced[1:] & (np.diff(places) == 1))
    all_terms = np.concatenate([words, terms.pair_terms(words[pairs], words[pairs + 1])])
    return Analysis(lengths, buckets, blocks, all_terms, np.concatenate([fields, fields[pairs]]))
