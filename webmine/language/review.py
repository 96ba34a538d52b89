"""The default model: langdetect's profiles, with a second opinion where they may be wrong.

The profiles give any text the nearest of their 54 languages. So passages that fit badly, or whose
language has a close relative outside the 54, are also read by py3langid's model. It names the
other languages, and shows when a text is in none that it knows.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from functools import cache, cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from webmine.language.codes import FURTHER_LANGUAGES, language_code
from webmine.language.langid import NgramCounts, langid_table
from webmine.language.model import ADDRESS_OR_HASH, Floats, LanguageModel, Sample, ramp
from webmine.language.profiles import profile_table

# The fit from which a language needs no second opinion. Those not listed always get one.
_DISTINCT = "ar cs cy da de el fa fr gu he hu kn lt ml nl pa pl ru sk sq sv ta te th uk vi"
_CLEAR_FIT = dict.fromkeys(_DISTINCT.split(), 0.93) | {"en": 0.88, "ja": 0, "ko": 0, "zh": 0}
_NEVER = 1000.0
# A passage that fits less than this is in a script that the profiles lack.
_OTHER_SCRIPT = 0.3
# Less doubtful text than this keeps the profiles' answer: in letters, and as a share.
_LEAST_DOUBT, _LEAST_DOUBTED_SHARE = 30, 0.2
# Varieties that are labelled as their standard language, as the profiles label them.
_VARIETIES = {"pcm": "en", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "hbo": "he"}

# By how many nats a further language must beat the 54, in a text and in a single sentence.
_FURTHER_HANDICAP, _SENTENCE_HANDICAP = 8, 20
# By how many nats a passage must be better in another language than in that of the whole text.
_SWITCH_HANDICAP = 40
# A text's lead over each other language, as a share of the lead that is usual for its language.
# A text in some third language lies between the two.
_NO_LEAD, _FULL_LEAD = 0.2, 0.65
_NO_LEAD_KNOWN, _FULL_LEAD_KNOWN = 0.05, 0.6
# The share of a text's n-grams that its language never had.
_FEW_UNSEEN, _MANY_UNSEEN = 0.04, 0.13
# The share of bytes that end a known n-gram is low in a script that the model has not met.
_NO_COVERAGE, _FULL_COVERAGE = 0.4, 0.6
# A short text that the profiles label starts with this many n-grams in its favour.
_BENEFIT_OF_DOUBT = 60
# These often cannot be told apart, which lowers the confidence only so far.
_TWINS, _TWIN_TRUST = (("bs", "hr", "sr"), ("id", "ms")), 0.6
_TWIN_LEAD_KNOWN = 0.1
# A label stays, with a low confidence, if both models give it or the text is a single sentence.
_LEAST_TRUST, _SENTENCE_PASSAGES = 0.45, 2
# These have no rival in their script, so Tigrinya, Shan, Mon and Tibetan would pass for them.
_NOT_WRITTEN_IN = {
    "am": re.compile("[ቐ-ቝኣ]|ናይ|እዩ"),
    "my": re.compile("[\u105a-\u109f]"),
    "dz": re.compile("ཡིན|རྣམས|་ལ་|་དུ་"),
}

_NOISE = re.compile(r"[\x00-&(-+/-@\[-`{-~]+")
_LATIN = re.compile(r"[a-z]+")
_NON_LATIN = re.compile("[\u0370-\u1dff\u1f00-\u1fff\u2d00-\ud7ff]+")


class ProfileModel(LanguageModel):
    """langdetect's 54 languages by its profiles, and the further ones by py3langid's model."""

    def __init__(self) -> None:
        super().__init__(profile_table())
        self._known = len(self.languages)
        self._clear_fit = [_CLEAR_FIT.get(code, _NEVER) for code in self.languages]
        self.languages += tuple(FURTHER_LANGUAGES)

    @cached_property
    def _language_of_langid(self) -> NDArray[np.intp]:
        """The language of each of py3langid's columns, or -1 for its class of non-language."""
        codes = (_VARIETIES.get(each) or language_code(each) for each in langid_table().languages)
        place = {code: at for at, code in enumerate(self.languages)}
        return np.array([place.get(code, -1) for code in codes])

    def _review(self, sample: Sample) -> list[float]:
        surplus: defaultdict[int, float] = defaultdict(float)
        for label, weight, fit in zip(sample.labels, sample.weights, sample.fits, strict=True):
            surplus[label] += weight * (fit - self._clear_fit[label])
        doubted = [
            at
            for at, label in enumerate(sample.labels)
            if sample.most[at] and (surplus[label] < 0 or sample.fits[at] < _OTHER_SCRIPT)
        ]
        doubt = sum(sample.weights[at] for at in doubted)
        least = _LEAST_DOUBT if any(sample.credit) else 0
        if doubt <= max(least, _LEAST_DOUBTED_SHARE * sum(sample.weights)):
            return sample.shares
        return self._second_opinion(sample, doubted)

    def _second_opinion(self, sample: Sample, doubted: list[int]) -> list[float]:
        counts = langid_table().score([_cleaned(sample.parts[at]) for at in doubted])
        columns = self._columns(counts.scores)
        credit, further = sample.credit.copy(), [0.0] * len(FURTHER_LANGUAGES)
        is_sentence = len(credit) <= _SENTENCE_PASSAGES
        for column in set(columns.tolist()):
            chosen, language = columns == column, self._language_of_langid[column]
            if language < 0:
                continue
            passages, known = list(compress(doubted, chosen)), language < self._known
            trust = _trust(counts, chosen, column, known=known)
            if _is_other_language(self.languages[language], sample.parts):
                trust = 0
            for at in passages:
                if not known:
                    credit[at] *= (1 - trust) * _LEAST_TRUST if is_sentence else 0
                    further[language - self._known] += trust * sample.most[at]
                elif sample.labels[at] == language and trust == 1:
                    credit[at] = sample.most[at]  # So a poor fit is the profile's fault.
                elif sample.labels[at] == language or is_sentence:
                    credit[at] = min(credit[at], max(trust, _LEAST_TRUST) * sample.most[at])
                else:
                    credit[at] *= trust
        return self._shares(credit, sample.chances) + further

    def _columns(self, scores: Floats) -> NDArray[np.intp]:
        """Choose each passage's language. It is the commonest one, unless clearly another."""
        is_short = len(scores) <= _SENTENCE_PASSAGES
        nats = _SENTENCE_HANDICAP if is_short else _FURTHER_HANDICAP
        handicap = nats * (self._language_of_langid >= self._known)
        # One passage far from a language must not count for more than several that are near it.
        behind = np.maximum(scores - scores.max(1)[:, None], -2 * _SWITCH_HANDICAP)
        commonest = (behind.sum(0) - handicap).argmax()
        switch = handicap + _SWITCH_HANDICAP
        switch[commonest] = 0
        columns: NDArray[np.intp] = (scores - switch).argmax(1)
        return columns


def _trust(counts: NgramCounts, chosen: NDArray[np.bool_], column: int, *, known: bool) -> float:
    """Say how much the chosen passages are like the column's language itself, from 0 to 1."""
    table = langid_table()
    found, scores = float(counts.found[chosen].sum()), counts.scores[chosen].sum(0)
    benefit = _BENEFIT_OF_DOUBT if known else 1
    rows = counts.rows[chosen.repeat(counts.sizes)]
    unseen = np.count_nonzero(table.scores[rows[rows >= 0], column] == 0) / (found + benefit)
    usual = table.divergences[column]
    leads = ((scores[column] - scores) / (usual + 1e-9) + benefit) / (found + benefit)
    twins = _twins_of(column)
    leads[column] = 1
    lead, twin_lead = float(leads[~twins].min()), float(leads[twins].min())
    trust = 1 - ramp(unseen, _FEW_UNSEEN, _MANY_UNSEEN)
    if known:
        trust *= ramp(lead, _NO_LEAD_KNOWN, _FULL_LEAD_KNOWN)
        return trust * (_TWIN_TRUST if twin_lead < _TWIN_LEAD_KNOWN else 1)
    trust *= ramp(lead, _NO_LEAD, _FULL_LEAD)
    trust *= ramp(found / len(rows), _NO_COVERAGE, _FULL_COVERAGE)
    return trust * max(_TWIN_TRUST, ramp(twin_lead, 0, _FULL_LEAD_KNOWN))


@cache
def _twins_of(column: int) -> NDArray[np.bool_]:
    languages = langid_table().languages
    group = next((each for each in _TWINS if languages[column] in each), ())
    twins = np.isin(languages, group)
    twins[column] = True
    return twins


def _is_other_language(code: str, parts: list[str]) -> bool:
    signs = _NOT_WRITTEN_IN.get(code)
    return signs is not None and 2 * sum(bool(signs.search(each)) for each in parts) > len(parts)


def _cleaned(passage: str) -> str:
    """Leave out what says nothing of the language, as the profiles do."""
    text = unicodedata.normalize("NFC", ADDRESS_OR_HASH.sub(" ", passage)).lower()
    if not text.isascii() and (others := sum(map(len, _NON_LATIN.findall(text)))):
        is_foreign = 2 * others > sum(map(len, _LATIN.findall(text)))
        text = (_LATIN if is_foreign else _NON_LATIN).sub(" ", text)
    return " ".join(_NOISE.sub(" ", text).split())
