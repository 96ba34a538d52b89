"""Marks a query's words in a cached copy."""

from __future__ import annotations

import re
from functools import cache
from itertools import groupby

from markupsafe import Markup

from webmine.search.query import Phrase, Prefix, Word, parse_query, wanted_leaves
from webmine.search.stop_words import STOP_WORDS
from webmine.search.words import WORD, fold, is_unspaced, stem

_MARKED_CHARACTERS = 500_000
_TAG_OR_ENTITY = re.compile(r"""(<(?:[^>"]++|"[^"]*+")*+>|&#?\w+;)""")


def marked(body: Markup, query: str, language: str) -> Markup:
    """Mark the words of sanitised HTML that match one in the query."""
    if not query:
        return body
    marker = _Marker(query, language)
    pieces, left = _TAG_OR_ENTITY.split(str(body), _MARKED_CHARACTERS // 10), _MARKED_CHARACTERS
    # If the split has stopped early, the last piece still has tags.
    for at in range(0, min(len(pieces), _MARKED_CHARACTERS // 5), 2):
        if left > 0:
            head, rest = pieces[at][:left], pieces[at][left:]
            pieces[at], left = marker.marked(head) + rest, left - len(head)
    return Markup("".join(pieces))


class _Marker:
    """A query's stems, prefixes, and runs of characters in a script without spaces."""

    def __init__(self, query: str, language: str) -> None:
        found = wanted_leaves(parse_query(query).root)
        phrases: list[tuple[str, ...]] = [(each.word,) for each in found if isinstance(each, Word)]
        phrases += [each.words for each in found if isinstance(each, Phrase)]
        words: set[str] = set()
        self._runs: dict[str, list[list[str]]] = {}
        for phrase in phrases:
            for is_run, group in groupby(phrase, is_unspaced):
                if is_run:
                    run = list(map(fold, group))
                    self._runs.setdefault(run[0], []).append(run)
                else:
                    words.update(group)
        stems = {stem(word, language) for word in words - STOP_WORDS or words}
        starts = tuple(each.start for each in found if isinstance(each, Prefix))
        self._matches = cache(lambda word: stem(word, language) in stems or word.startswith(starts))

    def marked(self, text: str) -> str:
        words = list(WORD.finditer(text))
        folded = [fold(each[0]) for each in words]
        parts: list[str] = []
        done = 0
        for at, word in enumerate(folded):
            runs = (
                len(run) for run in self._runs.get(word, ()) if folded[at : at + len(run)] == run
            )
            size = max(runs, default=self._matches(word))
            if size and (start := words[at].start()) >= done:
                end = words[at + size - 1].end()
                parts += text[done:start], f"<mark>{text[start:end]}</mark>"
                done = end
        return "".join(parts) + text[done:]
