"""Gives each hit of the hybrid ranking its best passage as the snippet, with a link to it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from webmine.search.results import Hit
from webmine.search.semantic.hybrid import Meaning
from webmine.search.semantic.model import Vectors
from webmine.search.semantic.passages import with_anchor
from webmine.search.snapshot import Snapshot
from webmine.search.snippets import find_marks, snippet
from webmine.search.terms import Integers
from webmine.search.words import find_words, fold, stem, word_pattern
from webmine.store.index_pages import page_texts
from webmine.store.vectors import PageVectors, Place, vectors_by_id
from webmine.urls.normalize import url_id

_PASSAGES_READ = 5
# What having all the query's words adds to a passage's cosine.
_WORDS_WEIGHT = 0.4


def show_best_passages(hits: Sequence[Hit], meaning: Meaning, snapshot: Snapshot) -> None:
    """A page that has changed since it was embedded keeps the snippet that its words gave."""
    words = [word for word in meaning.words if fold(word) not in snapshot.stop_words]
    for number, crawl in meaning.crawls.items() if meaning.words else ():
        db = snapshot.dbs[number]
        own = {url_id(hit.url): hit for hit in hits if hit.crawl == db.name}
        texts = page_texts(db, list(own))
        for page_id, page in vectors_by_id(db, own, crawl.state.model).items():
            text = texts.get(page_id)
            if not (text and text.digest == page.digest and page.places):
                continue
            if meaning.has_phrase and (hit := own[page_id]).highlights:
                # Another passage may have the quoted words, but not as they were asked for.
                for row in _with_snippet(hit, text.text, page.places):
                    _link(hit, page.places[row])
            else:
                _show(own[page_id], text.text, page, meaning.vectors[number], words)


def _show(hit: Hit, text: str, page: PageVectors, query: Vectors, words: list[str]) -> None:
    cosines = page.vectors @ query
    # What the index marked includes the variants and the completions of the words.
    marked = [hit.snippet[start:end] for start, end in hit.highlights]
    stems = {stem(fold(word), hit.language) for word in find_words(" ".join(words + marked))}
    rows = {*np.argsort(-cosines)[:_PASSAGES_READ].tolist(), *_with_snippet(hit, text, page.places)}
    texts = {row: text[page.places[row].start : page.places[row].end] for row in sorted(rows)}
    marks = {row: _marks(passage, stems, hit.language) for row, passage in texts.items()}
    most = max(max(map(len, marks.values())), 1)
    best = max(texts, key=lambda row: cosines[row] + _WORDS_WEIGHT * len(marks[row]) / most)
    if texts[best].strip():
        hit.snippet, hit.highlights = snippet(texts[best], marks=find_marks(marks[best], [0])[0])
        _link(hit, page.places[best])


def _link(hit: Hit, place: Place) -> None:
    hit.passage_url, hit.headings = with_anchor(hit.url, place.anchor), list(place.headings)


def _with_snippet(hit: Hit, text: str, places: Sequence[Place]) -> list[int]:
    """Return the passage with the words' best match, which need not be among the nearest."""
    if not hit.highlights:
        return []
    matched = hit.snippet[hit.highlights[0][0] :].rstrip("…").replace("·", " ").split()
    found = re.search(r"[\s·]+".join(map(re.escape, matched)), text)
    return [row for row, place in enumerate(places) if found and found.start() < place.end][:1]


def _marks(text: str, stems: set[str], language: str) -> list[tuple[Integers, float]]:
    positions = defaultdict(list)
    for position, word in enumerate(word_pattern(text).finditer(text)):
        if (found := stem(fold(word[0]), language)) in stems:
            positions[found].append(position)
    return [(np.array(each), 1.0) for each in positions.values()]
