"""Naive Bayes on character n-grams, passage by passage."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from webmine.language.codes import language_code
from webmine.language.table import SPACE, STEPS_PER_NAT, NgramTable, ascii_keys, keys_of
from webmine.models import UNDETERMINED
from webmine.utils.characters import code_points

Floats = NDArray[np.float64]

_SHORTEST_PASSAGE = 50
_LONGEST_PASSAGE = 120
# A few passages decide most texts. More are sampled only if those disagree.
_FIRST_PASSAGES = 6
_MORE_PASSAGES = 16
_CLEAR_SHARE = 0.85

_LONGEST_LIST, _LONGEST_LABEL = 5000, 30
_MIN_LETTERS = 10
_MIN_HAN = 8
_MIN_CONFIDENCE = 0.25
_MIN_SCORE = 0.005
_DOUBTFUL, _SURE = 0.7, 0.85
# How much likelier a text is to be in its menus' language than in any one other.
_CONTEXT_ODDS = 20
# Many templates declare English whatever the page says.
_DECLARED_ODDS = 4
# A text of this many letters gets half the confidence of a long one.
_HALF_EVIDENCE = 6
# Overlapping n-grams are not independent evidence: taken as such, they make every guess certain.
_TEMPERATURE = 5 * STEPS_PER_NAT
# A passage's score over its language's usual one: code and unknown languages fall short.
_NO_FIT, _FULL_FIT = 0.72, 0.87
# Digits and the marks within file names, for each letter: listings and tables of numbers have many.
_SOME_NOISE, _ALL_NOISE = 0.3, 0.7
_NOISE_OF_DIGIT, _NOISE_OF_MARK, _NOISE_OF_FOLDER = 1, 6, 8
_NOISE = np.zeros(128, int)
_NOISE[list(b"0123456789")], _NOISE[list(b"._")] = _NOISE_OF_DIGIT, _NOISE_OF_MARK
# The letters in the head of a listing or a sheet.
_HEADER = 80

ADDRESS_OR_HASH = re.compile(r"://[!-~]+|@[\w-]+\.[!-~]+|[0-9][0-9a-f]{15,}")
# TeX, between dollar signs or as MathJax takes it. Each branch begins with a fixed character,
# for which the search is many times faster.
_FORMULA = re.compile(
    r"\$(?![\s$])(?=[^$\n\\^_=]{0,40}[\\^_=])[^$\n]{1,2000}(?<!\s)\$(?![A-Za-z0-9_])"
    r"|\$(?<!\d\$)(?<!\d \$) (?=[^$\n\\]{0,20}\\)[^$\n]{1,2000} \$"
    r"|\\[(\[](?:(?!\\[(\[]).){1,2000}?\\[)\]]"
)
_FIRST_NON_LATIN, _VIETNAMESE, _FIRST_SYLLABIC, _HANGUL = 0x370, 0x1E00, 0x3040, 0xAC00
# A Han character, a kana or a Hangul syllable says as much as this many letters.
_SYLLABLE_WEIGHT = 2.5


class LanguageGuess(NamedTuple):
    """The result of language identification: the best language and all scores."""

    language: str
    confidence: float
    scores: dict[str, float]
    """The confidence for each language that has any, highest first. They add up to under 1."""

    @classmethod
    def of(cls, shares: Iterable[tuple[str, float]]) -> LanguageGuess:
        ranked = sorted((-share, code) for code, share in shares if share >= _MIN_SCORE)
        scores = {code: round(-float(share), 4) for share, code in ranked}
        language, confidence = next(iter(scores.items()), (UNDETERMINED, 0.0))
        if confidence < _MIN_CONFIDENCE:
            return cls(UNDETERMINED, 0.0, scores)
        return cls(language, confidence, scores)

    def confidence_for(self, code: str) -> float:
        return self.scores.get(language_code(code), 0.0)

    @property
    def is_doubtful(self) -> bool:
        return 0 < self.confidence < _DOUBTFUL and len(self.scores) > 1

    def in_context(self, context: LanguageGuess, declared: str) -> LanguageGuess:
        """Return the language of the context if that is clear, or else the *declared* one.

        The text must be such that it may well be in that language too.
        """
        agrees = context.language == self.language and context.confidence > self.confidence
        is_clear = agrees or context.confidence >= _SURE
        language = context.language if is_clear else language_code(declared)
        odds = _CONTEXT_ODDS if is_clear else _DECLARED_ODDS
        if odds * self.confidence_for(language) > self.confidence:
            return LanguageGuess(language, self.confidence, {language: self.confidence})
        return self


class Sample(NamedTuple):
    """Passages of a text, and how a model judges each."""

    parts: list[str]
    weights: list[float]
    labels: list[int]
    """The language that scores highest, by its place in the model's ``languages``."""
    fits: list[float]
    chances: Floats
    """By passage and column of the table."""
    most: list[float]
    """What a passage adds to its language's confidence if it fits fully."""
    credit: list[float]
    """What it does add."""
    shares: list[float]
    """The confidence for each language."""


class LanguageModel:
    """A naive Bayes language classifier over an n-gram table."""

    def __init__(self, table: NgramTable) -> None:
        self._table, self._ascii_rows = table, table.ascii_rows()
        columns = [language_code(name) for name in table.languages.tolist()]
        self.languages = tuple(dict.fromkeys(columns))
        self._language_of_column = np.array([self.languages.index(code) for code in columns])
        self._korean, self._chinese = np.array(columns) == "ko", np.array(columns) == "zh"
        # Han characters are too many for a profile to hold their pairs, so fit says nothing there.
        self._usual = np.where(np.isin(columns, ("ja", "zh")), 1, table.usual)

    def identify(self, text: str) -> LanguageGuess:
        """Return the text's language.

        The confidence is the language's share of the text, less for little or odd text.
        """
        text = _FORMULA.sub(" ", text) if "$" in text or "\\" in text else text
        text = _without_repeated_labels(text) if len(text) < _LONGEST_LIST else text
        parts = passages(text, _FIRST_PASSAGES)
        sample = self._sample(parts, len(text))
        if len(parts) >= _FIRST_PASSAGES and (not sample or max(sample.shares) < _CLEAR_SHARE):
            sample = self._sample(passages(text, _MORE_PASSAGES), len(text))
        return self._guess(self._review(sample) if sample else [])

    def _review(self, sample: Sample) -> list[float]:
        """Return each language's share of the text."""
        return sample.shares

    def _sample(self, parts: list[str], size: int) -> Sample | None:
        scores, letters, weights, noise = self._score(parts)
        prose = _prose_shares(parts, noise, weights.tolist())
        if len(parts) >= _FIRST_PASSAGES and size > _LONGEST_PASSAGE * len(parts):
            # Passages drawn from a longer text stand for equal parts of it, however soon they end.
            weights = weights * [_LONGEST_PASSAGE / max(len(e), _SHORTEST_PASSAGE) for e in parts]
        return self._judge(parts, scores, letters, weights, prose)

    def _score(self, parts: list[str]) -> tuple[Floats, Floats, Floats, list[int]]:
        """Return each passage's score for each language, its letters, their weight, its noise."""
        joined = ADDRESS_OR_HASH.sub(" ", "\0 ".join(parts))
        points = code_points(f"  \0{joined} ")
        starts = (points[2:] == 0).nonzero()[0]
        letters = self._table.fold.take(points, mode="clip")
        noise = _noise(points, letters, starts)
        highest = int(letters.max())
        weights = _drop_stray_latin(letters[2:], starts) if highest >= _FIRST_NON_LATIN else None
        if highest <= ord("z"):
            rows = self._ascii_rows.take(ascii_keys(letters))
        else:
            rows = self._table.rows_of(keys_of(letters))
        scores = self._table.add_up(rows, starts)
        counts = np.add.reduceat((letters[2:] != SPACE).astype(float), starts)
        if weights is not None and highest >= _FIRST_SYLLABIC:
            self._check_script(letters, scores, weights)
        return scores, counts, counts if weights is None else weights, noise

    def _check_script(self, letters: NDArray[np.uint16], scores: Floats, weights: Floats) -> None:
        """Tell Chinese, Japanese and Korean apart by the share of kana and Hangul."""
        hangul, kana = (letters == _HANGUL).sum(), (letters >> 8 == _FIRST_SYLLABIC >> 8).sum()
        han = (letters >= _FIRST_SYLLABIC).sum() - hangul - kana
        if not hangul:
            scores[:, self._korean] = 0
        if (hangul + kana) * 4 > han:
            scores[:, self._chinese] = 0
        elif han < _MIN_HAN and han * 2 > (letters != SPACE).sum():
            weights[:] = 0

    def _judge(
        self, parts: list[str], scores: Floats, letters: Floats, weights: Floats, prose: list[float]
    ) -> Sample | None:
        each = weights.tolist()
        if (evidence := sum(each)) < _MIN_LETTERS:
            return None
        best, top = scores.argmax(1), scores.max(1)
        chances = likelihood = np.exp((scores - top[:, None]) * (1 / _TEMPERATURE))
        # A passage that could be either of two languages is in the one that the others are in.
        for _ in range(2 if len(scores) > 1 else 0):
            chances = likelihood * ((weights / chances.sum(1)).dot(chances) + 1e-3)
        fits = (top / (self._usual[best] * letters + 1e-9)).tolist()
        whole = evidence + _HALF_EVIDENCE
        most = [weight * share / whole for weight, share in zip(each, prose, strict=True)]
        credit = [
            full * ramp(fit, _NO_FIT, _FULL_FIT) for full, fit in zip(most, fits, strict=True)
        ]
        labels = self._language_of_column[best].tolist()
        return Sample(
            parts, each, labels, fits, chances, most, credit, self._shares(credit, chances)
        )

    def _shares(self, credit: list[float], chances: Floats) -> list[float]:
        by_column = (credit / chances.sum(1)).dot(chances)
        shares: list[float] = np.bincount(self._language_of_column, by_column).tolist()
        return shares

    def _guess(self, shares: list[float]) -> LanguageGuess:
        return LanguageGuess.of(zip(self.languages, shares, strict=False))


def passages(text: str, count: int) -> list[str]:
    """Return up to *count* pieces, spread evenly, each ending with its paragraph if it can."""
    parts, end, size = [], 0, len(text)
    for number in range(count):
        start = max(end, size * (2 * number + 1) // (2 * count) - _LONGEST_PASSAGE)
        if start >= size:
            break
        if start > end:
            start = max(start, text.find(" ", start, start + _SHORTEST_PASSAGE))
        early, late = start + _SHORTEST_PASSAGE, start + _LONGEST_PASSAGE
        end = text.find("\n", early, late)
        if end < 0:
            end = text.rfind(" ", early, late) if late + _SHORTEST_PASSAGE < size else size
        if end < 0:
            end = late
        parts.append(text[start:end].replace("\0", " "))
    return parts


def _without_repeated_labels(text: str) -> str:
    """A label after each product, such as "Add to basket", is one piece of evidence."""
    lines = enumerate(text.split("\n"))
    return "\n".join({(at if len(e) > _LONGEST_LABEL else e): e for at, e in lines}.values())


def ramp(value: float, low: float, high: float) -> float:
    """Return 0 up to *low*, 1 from *high*, and a straight line between."""
    return 1.0 if value >= high else 0.0 if value <= low else (value - low) / (high - low)


def _noise(
    points: NDArray[np.uint32], letters: NDArray[np.uint16], starts: NDArray[np.intp]
) -> list[int]:
    """A mark counts only before a letter, as in a file's suffix."""
    each = _NOISE.take(points[2:-1], mode="clip")
    each[(each == _NOISE_OF_MARK) & (letters[3:] == SPACE)] = 0
    noise: list[int] = np.add.reduceat(each, starts).tolist()
    return noise


def _prose_shares(parts: list[str], noise: list[int], weights: list[float]) -> list[float]:
    """Say how far each passage is prose, rather than numbers and file names."""
    if not parts:
        return []
    is_sentence = len(parts) == 1 and "\n" not in parts[0].strip()
    slack = _SHORTEST_PASSAGE if is_sentence else _HALF_EVIDENCE  # A sentence may hold a date.
    noise = [each + _NOISE_OF_FOLDER * e.count("/\n") for each, e in zip(noise, parts, strict=True)]
    ratios = [each / (weight + slack) for each, weight in zip(noise, weights, strict=True)]
    if max(ratios) <= _SOME_NOISE:
        return [1.0] * len(ratios)
    shares = [1 - ramp(ratio, _SOME_NOISE, _ALL_NOISE) for ratio in ratios]
    prose = sum(share * weight for share, weight in zip(shares, weights, strict=True))
    rest = sum(each for each, share in zip(noise, shares, strict=True) if not share)
    # The few words at the head of a listing or a sheet do not give it a language.
    scale = ramp(prose, _HEADER / 2, _HEADER * 2) if rest > max(prose / 2, _HEADER / 2) else 1
    return [share * scale for share in shares]


def _drop_stray_latin(letters: NDArray[np.uint16], starts: NDArray[np.intp]) -> Floats:
    """Blank the names and commands in passages of other scripts; return each passage's weight."""
    other = (letters >= _FIRST_NON_LATIN) & (letters & 0xFF00 != _VIETNAMESE)
    latin = (letters != SPACE) & ~other
    weights: Floats = np.add.reduceat(latin.astype(float), starts)
    if other.any():
        each = np.where(letters >= _FIRST_SYLLABIC, _SYLLABLE_WEIGHT, other)
        others = np.add.reduceat(each, starts)
        foreign = 2 * others > weights
        letters[
            np.where(np.repeat(foreign, np.diff(starts, append=len(letters))), latin, other)
        ] = SPACE
        weights += others
    return weights
