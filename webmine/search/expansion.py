"""A query's word into the terms of the index that stand for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as attribute
from itertools import islice

from webmine.search import variants
from webmine.search.engine import Clause, Run, Starts, Terms, any_of
from webmine.search.english import other_forms
from webmine.search.snapshot import Snapshot
from webmine.search.stop_words import STOP_WORDS
from webmine.search.terms import STEM_COLUMNS, VARIANTS, WORD_COLUMNS, Field
from webmine.search.variants import COMPOUNDING, SHORTEST_PART
from webmine.search.words import fold, is_unspaced, spelling, stem

MAX_PREFIX_WORDS = 2000
MAX_VARIANTS = 200
MAX_VARIANT_PHRASES = 8
CONTENT = (Field.TITLE, Field.BODY, Field.DESCRIPTION, Field.URL, Field.ANCHOR)

_STEMS = STEM_COLUMNS[None]


@dataclass(frozen=True, slots=True)
class Term:
    """A query word, with the forms in which a page may have it. Variants count for less."""

    text: str = attribute(compare=False)
    field: Field | None = None
    stems: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    start: str = ""
    """If it has too many words to list them all: the start that they share."""
    variant_stems: tuple[str, ...] = ()
    variant_phrases: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def of_phrases(cls, phrases: Sequence[tuple[str, ...]]) -> Term:
        """Return the term that a page has with any of these, word for word."""
        return cls("", variant_phrases=tuple(phrases))

    @classmethod
    def exact(cls, word: str, field: Field | None = None) -> Term:
        """Return the term for this word alone, and none of its other forms."""
        return cls(word, field, words=(word,))

    def clause(self, *, margin: bool) -> Clause:
        """Return the pages that have the term, with or without those that have it in a menu."""
        around = [Field.MARGIN] * (margin and self.field is None)
        fields = [*(CONTENT if self.field is None else [self.field]), *around]
        stems = self.stems + self.variant_stems
        clauses: list[Clause] = [
            Terms(STEM_COLUMNS[f], stems) for f in (self.field, *around) if stems
        ]
        singles = self.words + tuple(each[0] for each in self.variant_phrases if len(each) == 1)
        has_words = self.start or singles or self.variant_phrases
        for column in [WORD_COLUMNS[each] for each in fields] if has_words else ():
            if self.start or singles:
                clauses.append(Starts(column, self.start) if self.start else Terms(column, singles))
            clauses += [Run(column, each) for each in self.variant_phrases if len(each) > 1]
        return any_of(*clauses)

    def without_variants(self) -> Term:
        return Term(self.text, self.field, self.stems, self.words, self.start)

    def with_variant(self, other: Term) -> Term:
        stems = self.variant_stems + other.stems
        return replace(self, variant_stems=stems) if other.stems else self


def stemmed(snapshot: Snapshot, written: str, field: Field | None = None) -> Term:
    """Each page is stemmed in its own language, so a query word is stemmed in all."""
    word, found = fold(written), set[str]()
    for key, languages in _stems(snapshot, written).items():
        wanted = {f"{key}/{language}" for language in languages}
        for column in (_STEMS, STEM_COLUMNS[Field.MARGIN]):
            if not wanted <= found:
                found |= wanted & snapshot.terms(column, f"{key}/").keys()
        found.update(_in_languages(looked_up(snapshot, key, variants.SAME_STEM), languages))
    return Term(word, field, tuple(sorted(found)))


def with_variants(snapshot: Snapshot, written: str) -> Term:
    term = stemmed(snapshot, written)
    if term.text in STOP_WORDS or is_unspaced(term.text):
        return term
    keys = _stems(snapshot, written)
    phrases = [
        tuple(each.rpartition("/")[0].split("_"))
        for key, languages in keys.items()
        if len(key) > 1
        for each in _in_languages(looked_up(snapshot, key, variants.WORDS), languages)
    ]
    phrases += [tuple(each) for each in variants.splits(written) if _is_phrase(snapshot, each)]
    if "en" in snapshot.languages:
        phrases += [(each,) for each in other_forms(term.text) if pages_with(snapshot, each)]
    phrases = list(dict.fromkeys(phrases))
    singles = [each for each in phrases if len(each) == 1][:MAX_VARIANTS]
    several = [each for each in phrases if len(each) > 1][:MAX_VARIANT_PHRASES]
    stems = [
        each
        for key, languages in keys.items()
        for language in sorted(languages & COMPOUNDING)
        for each in islice(_compounds(snapshot, key, language), MAX_VARIANTS)
    ]
    if (plain := variants.transliterated(spelling(written))) != spelling(written):
        stems += stemmed(snapshot, plain).stems
    return Term(term.text, None, term.stems, (), "", tuple(stems), (*singles, *several))


def prefixed(snapshot: Snapshot, start: str, field: Field | None) -> Term:
    counts = words_starting(snapshot, start, (*CONTENT, Field.MARGIN) if field is None else [field])
    words = tuple(word for word, _ in counts.most_common(MAX_PREFIX_WORDS))
    return Term(f"{start}*", field, words=words, start=start if len(words) < len(counts) else "")


def words_starting(snapshot: Snapshot, start: str, fields: Sequence[Field]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for field in sorted(fields, key=lambda each: each is not Field.BODY):
        counts.update(snapshot.terms(WORD_COLUMNS[field], start))
    return counts


def as_written(snapshot: Snapshot, word: str) -> str:
    """Return a folded word with the accents that most pages give it."""
    start = variants.entry(word, variants.SPELLING)
    counts = {each[len(start) :]: n for each, n in snapshot.terms(VARIANTS, start).items()}
    counts[word] = pages_with(snapshot, word) - sum(counts.values())
    return max(counts, key=counts.__getitem__)


def _stems(snapshot: Snapshot, written: str) -> dict[str, set[str]]:
    """Return each stem of a word, with its accents or without, and the languages that give it."""
    stems: dict[str, set[str]] = {}
    for form in dict.fromkeys([spelling(written), fold(written)]):
        for language in snapshot.languages:
            stems.setdefault(stem(form, language), set()).add(language)
    return stems


def looked_up(snapshot: Snapshot, key: str, kind: str) -> list[str]:
    start = variants.entry(key, kind)
    return [each[len(start) :] for each in snapshot.terms(VARIANTS, start)]


def _in_languages(values: list[str], languages: set[str]) -> Iterator[str]:
    """Yield the values whose language gives that stem: only Polish makes "ke" of "key"."""
    return (each for each in values if each.rpartition("/")[2] in languages)


def pages_with(snapshot: Snapshot, word: str) -> int:
    return max(
        snapshot.doc_freq(Terms(WORD_COLUMNS[f], (word,))) for f in (Field.BODY, Field.TITLE)
    )


def _is_phrase(snapshot: Snapshot, words: Sequence[str]) -> bool:
    """Tell whether pages have these words in a row. A stop word begins none: "not able"."""
    if words[0] in STOP_WORDS or not all(pages_with(snapshot, word) for word in words):
        return False
    runs = (Run(WORD_COLUMNS[field], tuple(words)) for field in (Field.TITLE, Field.BODY))
    return any(map(snapshot.doc_freq, runs))


def _compounds(snapshot: Snapshot, key: str, language: str) -> Iterator[str]:
    """Yield the stems that end with *key*, and those that add a known word to it."""
    if len(key) < SHORTEST_PART:
        return
    start = f"{variants.COMPOUND}{language}:"
    for each in snapshot.terms(VARIANTS, start + key[::-1]):
        if len(whole := each[len(start) :][::-1]) - len(key) >= SHORTEST_PART - (len(key) > 5):
            yield f"{whole}/{language}"
    for each in snapshot.terms(_STEMS, key):
        rest, _, code = each[len(key) :].rpartition("/")
        if code == language and len(rest) >= SHORTEST_PART:
            # Up to two letters may link the parts, or be the ending that the stem has lost.
            parts = tuple(
                f"{rest[at:]}/{code}" for at in range(3) if len(rest) - at >= SHORTEST_PART
            )
            if any(snapshot.doc_freq(Terms(_STEMS, (part,))) for part in parts):
                yield each
