"""``--match auto``: searches for what a visitor typed, and widens a weak result step by step.

Only plain words are loosened. Quotes and fields keep their meaning, and so does an exclusion,
unless its minus is an option or a dash.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

import regex

from webmine.search.dashes import shows_dashes, shows_option
from webmine.search.dates import with_other_dates
from webmine.search.expansion import Term, as_written, pages_with, stemmed, words_starting
from webmine.search.matching import Batch
from webmine.search.members import members_apart
from webmine.search.numbers import has_number
from webmine.search.query import (
    DASH,
    OPTION,
    And,
    Node,
    Not,
    Phrase,
    Query,
    Word,
    parse_query,
    required_parts,
    without_filters,
)
from webmine.search.ranking import Ranking
from webmine.search.relaxation import is_loose, relaxations, without_grammar, without_stop_words
from webmine.search.results import Note
from webmine.search.rewriting import (
    in_other_chinese,
    on_other_keyboards,
    regrouped_numbers,
    starts_code,
)
from webmine.search.snapshot import Snapshot
from webmine.search.spelling import (
    FAR_COMMONER,
    MAX_CORRECTIONS,
    RARE_PAGES,
    Span,
    is_shared_slip,
    known_start,
    replaced,
    similar_words,
    two_words,
    word_counts,
)
from webmine.search.stop_words import SMALL_TALK, is_stop_word, stop_words
from webmine.search.terms import Field, Record
from webmine.search.variants import SHORTEST_PART
from webmine.search.words import fold

# A result's strength is its best page's score for each unit of idf. A page that mentions each
# word once has about 1, and one that is about them, in its title too, has 3 or more.
_GOOD = 2.2
# A change to a word that pages do have must make the result this many times as strong.
_CLEARLY_BETTER = 1.4
# A page with a single word of a question must be this many times as good as those with half.
_FAR_BETTER = 2
_SPELLINGS_TRIED = 3
_MOST_WORDS_CHANGED = 8
_COMPLETIONS_COMPARED = 20
_EACH_EDIT = 0.75
# A shorter word is as likely to be another word as a slip: "score", "core".
_LETTERS_AN_EDIT = 5
_APART = Note("widened", "These may have the parts of a joined word apart.")
_NO_PAGE, _NO_GOOD_PAGE = SOME_WORDS = tuple(
    Note("widened", f"{pages} has all the words in its text, so these may have only some.")
    for pages in ("No page", "No good page")
)
_OPTIONS = Note("widened", "A minus before one letter is read as a command's option.")
_DASHES = Note("widened", "A page has this minus in its text, so it leaves no word out.")
_CONTACT = frozenset({"contact", "contacto", "contatti", "kontakt"})
_START = regex.compile(r"\b(\w++)\*")

Ranker = Callable[[Node], Ranking]


class Widened(NamedTuple):
    """The query that is searched in the end, and what was done to get it."""

    text: str
    root: Node
    notes: list[Note]


class _Choice(NamedTuple):
    word: str
    likelihood: float
    is_likely: bool
    """Whether it may replace the typed word even if the result is still weak."""
    is_sure: bool = False
    """Whether it may even if no page then has all the words."""


class _Trial(NamedTuple):
    text: str
    root: Node
    strength: float


def widen(
    text: str, snapshot: Snapshot, rank: Ranker, *, respell: bool, meant: Collection[str] = ()
) -> Widened:
    """The folded words in *meant* are no slips, even if no page has them."""
    for plain, is_shown, note in _without_minus(text, snapshot, rank):
        widened = widen(plain, snapshot, rank, respell=respell, meant=meant)
        if any(is_shown(each.page.record, text) for each in rank(widened.root).first_round[:1]):
            return widened._replace(notes=[note, *widened.notes])
    widener = _Widener(text, snapshot, rank)
    best = literal = widener.trial(text)
    if respell and best.strength < _GOOD:
        best = widener.corrected(widener.rewritten(literal), meant)
    notes = []
    if best.text != text:
        notes.append(Note("widened", _describe(text, best.text, snapshot, rank(best.root))))
    if all(isinstance(part, Not) and is_loose(part.child) for part in required_parts(best.root)):
        notes.append(Note("query", "A minus leaves a word out. To search for it, use quotes."))
    # However good a page is that has "Session.mount", the method's own page may not have it.
    if (apart := members_apart(best.root)) != best.root and rank(apart).first_round:
        notes += [_APART] * (rank(apart).total > rank(best.root).total)
        best = widener.scored(best.text, apart)
    if not best.strength and (rest := widener.without_contact(best)).strength >= _GOOD:
        return Widened(best.text, rest.root, [*notes, _NO_PAGE])
    root = best.root
    # A page with some of a phone number's groups has another number.
    if best.strength < _GOOD and not (best.strength and has_number(text)):
        root, said = _relaxed(root, snapshot, rank)
        notes += (each for each in said if each not in notes)
    if best.text != text and not rank(root).first_round:
        return widen(text, snapshot, rank, respell=False)
    return Widened(best.text, root, notes)


def _without_minus(
    text: str, snapshot: Snapshot, rank: Ranker
) -> Iterator[tuple[str, Callable[[Record, str], bool], Note]]:
    """Yield each other reading of the query's minus signs, and the test for the best page."""
    if OPTION.search(text):
        yield OPTION.sub(r"\1", text), shows_option, _OPTIONS
    # An exclusion that leaves any page is taken at its word.
    if DASH.search(text) and not rank(snapshot.parse(text).root).first_round:
        yield DASH.sub(r"\1", text), shows_dashes, _DASHES


def _relaxed(root: Node, snapshot: Snapshot, rank: Ranker) -> tuple[Node, list[Note]]:
    """Return the query with joined words apart or with fewer words, if that finds a better page."""
    notes = []
    apart, half, one, part = relaxations(root, snapshot.stop_words)
    if _beats(rank(apart), rank(root)):
        if len(required_parts(apart)) > len(required_parts(root)):
            notes.append(_APART)
        root = apart
    why = _NO_GOOD_PAGE if rank(root).first_round else _NO_PAGE
    loose = part
    if rank(half).first_round:
        loose = one if _beats(rank(one), rank(half), _FAR_BETTER) else half
    # Where a page with all the words would come first even so, the others add only noise.
    if _beats(rank(loose), rank(root)):
        root = loose
        notes.append(why)
    return root, notes


def _describe(typed: str, searched: str, snapshot: Snapshot, ranking: Ranking) -> str:
    """Name each completed word as the best page has it, since visitors do not know the ``*``."""
    starts = [each for each in _START.findall(searched) if each not in _START.findall(typed)]
    best = Batch([each.page for each in ranking.first_round[:1]])

    def uses(word: str) -> int:
        return len(best) and len(best.spots(Term.exact(word)))

    def completed(found: regex.Match[str]) -> str:
        if found[1] not in starts:
            return found[0]
        words = dict(_longer_words(snapshot, found[1]).most_common(_COMPLETIONS_COMPARED))
        return as_written(snapshot, max(words, key=uses)) if words else found[1]

    others = f", and for other words that start with {' or '.join(starts)}" if starts else ""
    return f"Showing results for {_START.sub(completed, searched).rstrip('?!.؟？。 ')}{others}."


def _longer_words(snapshot: Snapshot, start: str) -> Counter[str]:
    words = words_starting(snapshot, fold(start), (Field.BODY, Field.TITLE))
    words.pop(fold(start), None)
    return words


def _in_other_forms(text: str, query: Query, snapshot: Snapshot) -> Iterator[str]:
    yield from with_other_dates(text, query, snapshot.languages)
    yield from on_other_keyboards(text, query, snapshot)
    words = without_filters(text, snapshot.own_fields).rstrip()
    if starts_code(words, snapshot):
        yield f"{text[: len(words)]}*{text[len(words) :]}".strip()


def _lacks_letter(typed: str, word: str) -> bool:
    return _LETTERS_AN_EDIT <= len(word) > len(typed) and fold(typed)[0] == fold(word)[0]


def _beats(loose: Ranking, strict: Ranking, times: float = 1) -> bool:
    """Tell whether its best page is no match of the strict query, and is better than all those."""
    if not (loose.first_round and strict.first_round):
        return bool(loose.first_round)
    ours, theirs = (each.first_round[0].scores.with_teasers.max() for each in (loose, strict))
    return ours > times * theirs + 1e-6 and not strict.find(loose.first_round[0].page.url)


class _Widener:
    def __init__(self, typed: str, snapshot: Snapshot, rank: Ranker) -> None:
        self._snapshot, self._rank = snapshot, rank
        # A field, and a word that was respelled before a facet was chosen, are in lower case.
        words = [typed[slice(*span)] for span in parse_query(typed).plain_words]
        self._all_capitals = 2 * sum(map(str.isupper, words)) > len(words)

    def trial(self, text: str) -> _Trial:
        """Search without stop words, and without grammar if that finds a better page."""
        root = self._snapshot.parse(text).root
        anywhere = self._without(root, self._snapshot.stop_words)
        if anywhere != root and (kept := self._with_some_stop_words(text, root, anywhere)):
            return kept
        whole = self.scored(text, anywhere)
        # A word that pages have may only look like grammar: 피부과, 마이크로, 申请问卷.
        words = without_filters(text, self._snapshot.own_fields).split()
        is_noun = bool(whole.strength) and len(words) == 1
        cut = without_grammar(anywhere, self._snapshot.stop_words, is_noun=is_noun)
        if cut == anywhere:
            return whole
        other = self.scored(text, cut)
        return whole if whole.strength > other.strength else other

    def _with_some_stop_words(self, text: str, root: Node, without_any: Node) -> _Trial | None:
        """Keep those that mean something here: "Looking for Alaska", "Kim Smith", "bague or"."""
        if (talk := self._without(root, self._snapshot.stop_words - SMALL_TALK)) != without_any:
            kept = self.scored(text, talk)
            if kept.strength >= max(_GOOD, self.scored(text, without_any).strength):
                return kept
        languages = frozenset(each.page.language for each in self._rank(without_any).first_round)
        own = self._without(root, stop_words(languages))
        if not languages or own == without_any:
            return None
        # Pages in any language have stray sentences in English, so those prove less.
        least = 0 if "en" in languages else _GOOD
        kept = self.scored(text, own)
        return kept if kept.strength > least else None

    def _without(self, root: Node, words: frozenset[str]) -> Node:
        return without_stop_words(root, words, all_capitals=self._all_capitals)

    def scored(self, text: str, root: Node) -> _Trial:
        ranking = self._rank(root)
        rarity = sum(ranking.scorer.weights.values())
        if not ranking.first_round or not rarity:
            return _Trial(text, root, _GOOD * bool(ranking.first_round))
        scores = ranking.first_round[0].scores
        return _Trial(text, root, float(scores.by_idf.max()) / rarity)

    def without_contact(self, whole: _Trial) -> _Trial:
        """For "contact Emma", the page about Emma is better than the one named "Contact"."""
        parts = required_parts(whole.root)
        rest = tuple(
            e for e in parts if not (isinstance(e, Word) and is_loose(e) and e.word in _CONTACT)
        )
        is_changed = len(rest) < len(parts) and any(map(is_loose, rest))
        return self.scored(whole.text, And(rest)) if is_changed else whole

    def rewritten(self, literal: _Trial) -> _Trial:
        """Take the first other way to write the query that matches."""
        typed = literal.text, self._snapshot.parse(literal.text), self._snapshot
        others = () if literal.strength else _in_other_forms(*typed)
        for text in (regrouped_numbers(*typed, is_empty=not literal.strength), *others):
            if text != literal.text and (other := self.trial(text)).strength:
                return other
        # A Chinese sentence seldom matches whole, so it is taken even if it must be relaxed.
        text = literal.text if literal.strength else in_other_chinese(*typed)
        return literal if text == literal.text else self.trial(text)

    def corrected(self, literal: _Trial, meant: Collection[str]) -> _Trial:
        """Respell, complete or split the words that no page has, then the one that helps most."""
        counts = self._loose_words(literal)
        fixed = [span for span in counts if fold(literal.text[slice(*span)]) in meant]
        counts |= {span: max(counts[span], 1) for span in fixed}
        unknown = [span for span, pages in counts.items() if not pages]
        if len(unknown) > MAX_CORRECTIONS or len(counts) > _MOST_WORDS_CHANGED:
            return literal
        choices = {
            span: list(self._choices(literal.text, span, pages, is_alone=len(counts) == 1))
            for span, pages in counts.items()
            if span not in fixed
        }
        changes = {span: choices[span][0].word for span in unknown if choices[span]}
        best = self.trial(replaced(literal.text, changes))
        for span in sorted(choices, key=counts.__getitem__):
            if counts[span] and best.strength >= _GOOD:
                break
            to_beat = best.strength * _CLEARLY_BETTER if counts[span] else 0
            for word, likelihood, is_likely, _ in choices[span]:
                other = self.trial(replaced(literal.text, changes | {span: word}))
                # Where no page has all the words, any common word in place of one would win.
                is_enough = is_likely or other.strength >= _GOOD
                if is_enough and other.strength * likelihood > to_beat:
                    best, to_beat, changes[span] = other, other.strength * likelihood, word
        if best.strength:
            is_meant = changes and not unknown and self._is_anchor(literal.text, counts)
            return literal if is_meant else best
        sure = {span: word for span, word in changes.items() if choices[span][0].is_sure}
        if not (sure or any(counts.values())):
            # Nothing would be found, so a short word is respelled too. "horse" is not "house".
            sure = {
                span: word
                for span, word in changes.items()
                if _lacks_letter(literal.text[slice(*span)], word)
                and self.trial(word).strength >= _GOOD
            }
        return self.trial(replaced(literal.text, sure))

    def _is_anchor(self, text: str, spans: Iterable[Span]) -> bool:
        """Tell whether a link has these words in a row: they are then no slip."""
        words = tuple(fold(text[slice(*span)]) for span in sorted(spans))
        return len(words) > 1 and bool(self._rank(Phrase(words, Field.ANCHOR)).first_round)

    def _loose_words(self, trial: _Trial) -> dict[Span, int]:
        query = self._snapshot.parse(trial.text)
        loose = {
            each.word
            for each in required_parts(trial.root)
            if is_loose(each) and isinstance(each, Word)
        }
        query.plain_words = [
            span for span in query.loose_words if fold(trial.text[slice(*span)]) in loose
        ]
        return word_counts(trial.text, query, self._snapshot)

    def _choices(self, text: str, span: Span, pages: int, *, is_alone: bool) -> Iterator[_Choice]:
        """Yield what the visitor may have meant by a word."""
        written = text[slice(*span)]
        similar = similar_words(self._snapshot, written)
        similar = [each for each in similar if not pages or each[1] == 1][:_SPELLINGS_TRIED]
        # A page titled "Packing" does not make "parking" a slip. Other words may, but not of a stop
        # word: that is dropped, and any query matches better without one of its words.
        similar = [
            (word, edits, count)
            for word, edits, count in similar
            if not (pages and (is_alone or is_stop_word(word, self._snapshot.stop_words)))
            or is_shared_slip(written, pages, word, count)
        ]
        longer = _longer_words(self._snapshot, written)
        own = set(stemmed(self._snapshot, written).stems)
        is_last = not text[span[1] :].strip() or ":" in text[span[1] :].split()[0]
        present = (word for word, _ in longer.most_common(5) if pages_with(self._snapshot, word))
        others = (stemmed(self._snapshot, word).stems for word in present)
        if is_start := (is_last or pages <= RARE_PAGES) and not all(map(own.issuperset, others)):
            yield _Choice(f"{written}*", 1, not pages, len(written) >= SHORTEST_PART)
        # A missing space is one edit, and the rarest of them.
        splits = [] if pages else two_words(self._snapshot, written)
        similar += [(each, 1, 1) for each in splits]
        for word, edits, count in sorted(similar, key=lambda each: each[1]):
            # The start of a word takes no edit, and so is likelier than any slip.
            likelihood = _EACH_EDIT ** (edits - (not is_start))
            is_likely = pages <= RARE_PAGES and count > FAR_COMMONER * pages
            yield _Choice(word, likelihood, is_likely, len(written) > _LETTERS_AN_EDIT * edits)
        if not (pages or is_start or splits) and (start := known_start(self._snapshot, written)):
            yield _Choice(f"{start}*", _EACH_EDIT, is_likely=True)
