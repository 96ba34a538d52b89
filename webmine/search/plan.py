"""The query plan: a parsed query into the clause that matches it and the terms that score."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise, product
from typing import TypeGuard

import numpy as np

from webmine.search.engine import (
    AtLeast,
    Clause,
    Days,
    Order,
    Run,
    Starts,
    Terms,
    all_of,
    any_of,
    none_of,
    with_ids,
)
from webmine.search.expansion import CONTENT, Term, prefixed, stemmed, with_variants
from webmine.search.margins import is_in_comment
from webmine.search.matching import Batch, rows_of
from webmine.search.query import (
    And,
    Dates,
    Folder,
    Node,
    Not,
    Or,
    Phrase,
    Prefix,
    Word,
    is_label,
    is_restriction,
    label,
    required_parts,
    wanted_leaves,
)
from webmine.search.results import Note
from webmine.search.snapshot import Snapshot
from webmine.search.stop_words import STOP_WORDS
from webmine.search.terms import WORD_COLUMNS, Field
from webmine.search.variants import is_in_thousands
from webmine.search.words import is_unspaced
from webmine.urls.normalize import url_id

_NEAR_WORDS_PAIRED = 4
_MOST_WORDS_IN_COMMENTS = 8
_DATE = re.compile(r"(?:0?[1-9]|[1-3][0-9]) (?:0?[1-9]|[1-3][0-9]) (?:19|20)[0-9][0-9]")


class Plan:
    """A parsed query, expanded against the index.

    Without *margin*, a plain word does not match in a menu. *scan_limit* is the most pages that
    are read to check a phrase with slop.
    """

    def __init__(self, root: Node, snapshot: Snapshot, scan_limit: int, *, margin: bool) -> None:
        self.root = root
        parts = [part for part in required_parts(root) if not is_restriction(part)]
        self.is_any = len(parts) == 1 and isinstance(parts[0], Or) and parts[0].needed == 1
        """Whether any one of the words will do, within the query's restrictions."""
        self.notes: list[Note] = []
        self._snapshot, self._scan_limit, self._margin = snapshot, scan_limit, margin
        wanted = wanted_leaves(root)
        self.terms_of = {leaf: self._terms(leaf) for leaf in dict.fromkeys(wanted)}
        """What each leaf that is not excluded needs of a page, word by word."""
        self.synonyms = {leaf: of for leaf in wanted if (of := getattr(leaf, "synonym_of", ()))}
        """The leaves that editors' rules have added, each with the typed ones that it is for."""
        typed = [leaf for leaf in wanted if leaf not in self.synonyms]
        self._join_neighbours(typed)
        said = {leaf for leaf in typed if self.terms_of[leaf] and not is_label(leaf)}
        self._is_short = len(said) <= _MOST_WORDS_IN_COMMENTS
        # A synonym may stand beside each of the words that it is for. It scores once, after them.
        last = {leaf: at for at, leaf in enumerate(wanted) if leaf in self.synonyms}
        once = (leaf for at, leaf in enumerate(wanted) if last.get(leaf, at) == at)
        self.scored = Counter(term for leaf in once for term in self._scored_terms(leaf))
        """The terms that score, in the order written, with how often each was written."""
        owners = (leaf for leaf in wanted if isinstance(leaf, Word) and leaf.is_owner)
        self.owners = list(dict.fromkeys(self.terms_of[leaf][0] for leaf in owners))
        """The terms that name the class or module of a member."""
        terms = (term for leaf in typed for term in self.terms_of[leaf])
        self.words = [term.text for term in terms if term.field is not Field.LABEL]
        self.typed = root.typed if isinstance(root, And) else ()
        """The words with the stop words that were dropped, if any were."""
        self.where = self._clause(root, excluded=False)

    def places_of(self, nodes: Iterable[Node]) -> list[int]:
        """Return where the terms of these leaves stand among those that score."""
        terms = {term for leaf in nodes for term in self._scored_terms(leaf)}
        return [at for at, term in enumerate(self.scored) if term in terms]

    def _terms(self, leaf: Node) -> list[Term]:
        match leaf:
            case Word(word, None, written):
                return [self._snapshot.expanded(with_variants, written or word)]
            case Word(word, field, written):
                return [stemmed(self._snapshot, written or word, field)]
            case Phrase(words, field):
                return [Term.exact(word, field) for word in words]
            case Prefix(start, field):
                return [prefixed(self._snapshot, start, field)]
        return []

    def _join_neighbours(self, wanted: list[Node]) -> None:
        """Let "help desk" find "helpdesk"."""
        for first, second in pairwise(wanted):
            if _is_plain(first) and _is_plain(second) and not second.is_apart:
                [left], [right] = self.terms_of[first], self.terms_of[second]
                if left.text not in STOP_WORDS and not (left.text + right.text).isdigit():
                    joined = self._snapshot.expanded(stemmed, left.text + right.text)
                    self.terms_of[first] = [left.with_variant(joined)]
                    self.terms_of[second] = [right.with_variant(joined)]

    def _scored_terms(self, leaf: Node) -> Iterator[Term]:
        for term in self.terms_of[leaf]:
            if term.field is Field.LABEL:
                continue
            if not isinstance(leaf, Phrase):
                yield term
            elif leaf.bare:
                yield stemmed(self._snapshot, term.text).with_variant(self._joined(leaf))
            else:
                yield stemmed(self._snapshot, term.text, term.field)

    def forms(self, phrase: Phrase) -> list[Term]:
        """Return the ways in which a page may have a phrase that was typed without quotes."""
        return [Term.of_phrases(_spellings(phrase)), self._joined(phrase)]

    def _joined(self, phrase: Phrase) -> Term:
        """Return "wifi" for "wi-fi", and 1842 for 1,842. 3.12 is not 312."""
        joined = "".join(phrase.words)
        if is_unspaced(joined) or (joined.isdigit() and not is_in_thousands(phrase.words)):
            return Term("")
        return with_variants(self._snapshot, joined)

    def _clause(self, node: Node, *, excluded: bool) -> Clause:
        match node:
            case Not(child):
                return none_of(self._clause(child, excluded=not excluded))
            case And(children):
                wanted = [
                    self._clause(c, excluded=excluded) for c in children if type(c) is not Not
                ]
                others = (c.child for c in children if isinstance(c, Not))
                unwanted = tuple(self._clause(each, excluded=not excluded) for each in others)
                return AtLeast(len(wanted), tuple(wanted), unwanted)
            case Or(children, needed):
                clauses = tuple(self._clause(child, excluded=excluded) for child in children)
                return AtLeast(needed, clauses)
            case Dates(first, last):
                return Days(first, last)
            case Folder(path):
                return Starts("path", path)
            case Phrase([word], Field.LABEL) if word.startswith("lang:"):
                return self._phrase(label("lang", self._language(word.removeprefix("lang:"))))
            case Phrase(bare=True) if not excluded:
                return self._plain(self.forms(node))
            case Phrase():
                return self._phrase(node)
            case Word(word, field, written) if excluded:
                return stemmed(self._snapshot, written or word, field).clause(margin=True)
        [term] = self.terms_of.get(node) or self._terms(node)
        return term.clause(margin=True) if excluded else self._plain([term])

    def _language(self, tag: str) -> str:
        """Return "en" for en-us or english. Pages that have a region, as in zh-cn, keep apart."""
        known, regional = self._snapshot.languages, f"{tag.partition('-')[0]}-"
        if tag in known or any(each.startswith(regional) for each in known):
            return tag
        from webmine.language.codes import language_code

        return language_code(tag)

    def _plain(self, forms: Sequence[Term]) -> Clause:
        """Return the clause for any of the *forms*, with the margin if they may match there."""
        anywhere = _any_form(forms, margin=True)
        if self._margin:
            return anywhere
        in_text = _any_form(forms, margin=False)
        is_comment = self._is_short and is_in_comment(self._snapshot, forms, in_text, anywhere)
        return anywhere if is_comment else in_text

    def _phrase(self, phrase: Phrase) -> Clause:
        fields = [*CONTENT, Field.MARGIN] if phrase.field is None else [phrase.field]
        columns, words = [WORD_COLUMNS[field] for field in fields], phrase.words
        if len(words) == 1:
            return any_of(*(Terms(column, words) for column in columns))
        if phrase.slop:
            return self._near(phrase, any_of(*(_maybe_near(each, phrase) for each in columns)))
        return any_of(*(Run(column, words) for column in columns))

    def _near(self, phrase: Phrase, maybe: Clause) -> Clause:
        """Engines count slop in moves, and not in words between, so these pages are read."""
        limit = max(self._scan_limit, 1)
        candidates, counts = self._snapshot.best(maybe, Order("prior"), limit)
        if max(counts) > limit:
            text = (
                f"Only {len(candidates):,} of the {sum(counts):,} pages that might have those "
                "words close together were checked. Add a rarer word."
            )
            self.notes.append(Note("capped", text))
        spots = Batch(candidates).phrase_spots(self._terms(phrase), phrase.slop)
        rows = np.unique(rows_of(spots)).tolist()
        return all_of(maybe, with_ids(url_id(candidates[row].url) for row in rows))


def _any_form(forms: Sequence[Term], *, margin: bool) -> Clause:
    return any_of(*(each.clause(margin=margin) for each in forms))


def _spellings(phrase: Phrase) -> list[tuple[str, ...]]:
    """A version is written with a "v" or without, and a date with leading zeros or without."""
    number, rest = phrase.words[0].removeprefix("v"), phrase.words[1:]
    if _DATE.fullmatch(" ".join(words := phrase.words)):
        return sorted(product(*({each.zfill(2), each.removeprefix("0")} for each in words)))
    return [(number, *rest), (f"v{number}", *rest)] if number.isdigit() else [words]


def _is_plain(leaf: Node) -> TypeGuard[Word]:
    return isinstance(leaf, Word) and leaf.field is None and not is_unspaced(leaf.word)


def _maybe_near(column: str, phrase: Phrase) -> Clause:
    words, between = list(dict.fromkeys(phrase.words)), len(phrase.words) + phrase.slop - 2
    pairs = (
        any_of(Run(column, (first, second), between), Run(column, (second, first), between))
        for first, second in combinations(words[:_NEAR_WORDS_PAIRED], 2)
    )
    return all_of(*(Terms(column, (word,)) for word in words), *pairs)
