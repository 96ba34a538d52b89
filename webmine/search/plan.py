"""A parsed query into the index's terms, and into a filter that lets every match through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from webmine.search import terms
from webmine.search.filters import EVERY_PAGE, NO_PAGE, all_of, any_of, has_term, negated, one_of
from webmine.search.query import And, Dates, Folder, Node, Not, Or, Phrase, Prefix, Word, leaves
from webmine.search.results import Note
from webmine.search.snapshot import Snapshot
from webmine.search.terms import SCOPES, Field
from webmine.search.words import is_unspaced, split_words, stem

MAX_PREFIX_WORDS = 2000


class Form(NamedTuple):
    """One way for a page to have a query word."""

    stem: str
    languages: tuple[str, ...] = ()
    """If not all: the languages in which the word has this stem."""
    word: str = ""
    """If the stem is not enough: the spelling."""


@dataclass(frozen=True, slots=True)
class Term:
    """A query word, with the forms in which a page may contain it."""

    text: str = field(compare=False)
    forms: tuple[Form, ...]
    field: Field | None = None

    @property
    def filter(self) -> str:
        return self._filter(0)

    @property
    def content_filter(self) -> str:
        """Leaves out the margins: a word in every page's menu can still be a rare subject."""
        return self._filter(0 if self.field in SCOPES else 1)

    def _filter(self, lowest: int) -> str:
        scope = SCOPES.get(self.field, 0)
        return any_of(
            all_of(
                [has_term(terms.term_of(form.stem), scope, lowest), _in_languages(form.languages)]
            )
            for form in self.forms
        )

    def rough_filter(self, scope: int, lowest: int, highest: int = terms.LEVELS - 1) -> str:
        """Find pages by their level for this term, whatever their language."""
        numbers = (terms.term_of(form.stem) for form in self.forms)
        return any_of(has_term(number, scope, lowest, highest) for number in numbers)


class Bounds(NamedTuple):
    """Filters for the pages that may match, and for those that surely do."""

    may: str
    must: str


class Plan:
    """A parsed query, expanded against the index into terms and Meilisearch filters."""

    def __init__(self, root: Node, snapshot: Snapshot) -> None:
        self.root = root
        self.notes: list[Note] = []
        self._snapshot = snapshot
        distinct = dict.fromkeys(leaf for leaf, _ in leaves(root))
        prefixes = sum(isinstance(leaf, Prefix) for leaf in distinct)
        self._words_for_a_prefix = MAX_PREFIX_WORDS // max(prefixes, 1)
        self.terms_of = {leaf: self._terms(leaf) for leaf in distinct}
        """What each leaf needs of a page, word by word."""
        self.scored = Counter(self._scored_terms())
        """The terms that score, in the order written, with how often each was written."""
        self.where, surely = self.bounds(root)
        self.is_exact = self.where == surely
        needed = (term for each in (*self.terms_of.values(), self.scored) for term in each)
        self.buckets = {terms.bucket_of(form.stem) for term in needed for form in term.forms}

    def bounds(self, node: Node) -> Bounds:
        match node:
            case Not(child):
                may, must = self.bounds(child)
                return Bounds(negated(must), negated(may))
            case And(children) | Or(children):
                join = all_of if isinstance(node, And) else any_of
                parts = [self.bounds(child) for child in children]
                return Bounds(join(each.may for each in parts), join(each.must for each in parts))
            case Dates(first, last):
                return Bounds(*[f"day {first} TO {last}"] * 2)
            case Folder(path):
                # The letter joins the last word if that may be cut short, and both are dropped.
                whole = split_words(f"{path}x")[:-1]
                found = (stemmed(word, self._snapshot, Field.URL).filter for word in whole[:10])
                return Bounds(all_of(found), NO_PAGE)
            case Phrase():
                return self._phrase_bounds(node)
        where = self.terms_of[node][0].filter
        return Bounds(where, where if isinstance(node, Word) else NO_PAGE)

    def _phrase_bounds(self, phrase: Phrase) -> Bounds:
        words, scope = phrase.words, SCOPES.get(phrase.field, 0)
        pairs = [pair for pair in pairwise(words) if all(map(is_unspaced, pair))]
        pairs = [] if phrase.slop else pairs
        numbers = (int(terms.pair_terms(*map(terms.term_of, pair))) for pair in pairs)
        paired = {word for pair in pairs for word in pair}
        singles = (term.filter for term in self.terms_of[phrase] if term.text not in paired)
        where = all_of([*(has_term(number, scope) for number in numbers), *singles])
        unstemmed = phrase.field is Field.LABEL or is_unspaced(words[0])
        exact = (len(words) == 1 and unstemmed) or (len(words) == 2 and pairs)
        return Bounds(where, where if exact else NO_PAGE)

    def _terms(self, leaf: Node) -> list[Term]:
        match leaf:
            case Word(word, where):
                return [stemmed(word, self._snapshot, where)]
            case Phrase(words, where):
                return [self._spelled(word, where) for word in words]
            case Prefix():
                return [self._expanded(leaf)]
        return []

    def _scored_terms(self) -> Iterator[Term]:
        for leaf, excluded in leaves(self.root):
            for term in self.terms_of[leaf]:
                if not excluded and term.field is not Field.LABEL:
                    in_phrase = isinstance(leaf, Phrase)
                    yield stemmed(term.text, self._snapshot, term.field) if in_phrase else term

    def _spelled(self, word: str, where: Field | None) -> Term:
        if where is Field.LABEL:
            return Term(word, (Form(word),), where)
        forms = stemmed(word, self._snapshot).forms
        return Term(word, tuple(Form(form.stem, word=word) for form in forms), where)

    def _expanded(self, prefix: Prefix) -> Term:
        found = sorted(set(self._snapshot.words_starting(prefix.start)))
        words = sorted(dict.fromkeys(word for word, _ in found), key=len)
        kept = set(words[: self._words_for_a_prefix])
        if len(kept) < len(words):
            text = (
                f"{len(words):,} words start with {prefix.start}: only the {len(kept):,} shortest "
                "are searched for. Give more letters."
            )
            self.notes.append(Note("capped", text))
        forms = tuple(Form(word_stem, word=word) for word, word_stem in found if word in kept)
        return Term(f"{prefix.start}*", forms, prefix.field)


def stemmed(word: str, snapshot: Snapshot, where: Field | None = None) -> Term:
    """Each page's words are stemmed in its own language, so a query word is stemmed in all."""
    languages: dict[str, list[str]] = {}
    for language in snapshot.languages:
        languages.setdefault(stem(word, language), []).append(language)
    forms = (
        Form(word_stem, tuple(codes) if len(languages) > 1 else ())
        for word_stem, codes in languages.items()
    )
    return Term(word, tuple(forms), where)


def _in_languages(languages: tuple[str, ...]) -> str:
    return one_of("language", languages) if languages else EVERY_PAGE
