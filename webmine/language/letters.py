"""German, English and Spanish from the frequencies of letters and letter pairs alone."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from webmine.language.model import LanguageGuess, LanguageModel
from webmine.language.table import Frequencies, build_table, fold_table, key_of

WORD_EDGE = "_"
TABLE_FILE = "letters.tsv"

_LENGTHS = {"both": (1, 2), "letters": (1,), "pairs": (2,)}
_LIST_ITEM = re.compile(r"[^\W\d]+")
_SHORTEST_LIST = 5
_HEAD = 400


class LetterModel(LanguageModel):
    """A language model of letter and letter-pair frequencies.

    *features* says which tables are used: "letters", "pairs" or "both".
    """

    def __init__(self, features: str = "both") -> None:
        super().__init__(build_table(_frequencies(_LENGTHS[features]), fold_table()))

    def identify(self, text: str) -> LanguageGuess:
        """Identify a text, or a list of single letters or pairs: ``e n i s`` or ``en, er``."""
        items = _LIST_ITEM.findall(text[:_HEAD].lower())[:-1]
        if len(items) >= _SHORTEST_LIST and (lengths := set(map(len, items))) in ({1}, {2}):
            items = _LIST_ITEM.findall(text.lower())
            if set(map(len, items)) == lengths:
                return _model("letters" if lengths == {1} else "pairs").identify_list(items)
        return super().identify(text)

    def identify_list(self, items: Sequence[str]) -> LanguageGuess:
        counts = Counter(item.replace(WORD_EDGE, " ") for item in items)
        keys = np.array([key_of(item) for item in counts])
        found = self._table.add_up(self._table.rows_of(keys), np.arange(len(keys)))
        scores = np.array([list(counts.values())], float) @ found
        # A list need not follow the frequencies of running text, so its fit is not judged.
        sample = self._judge([], scores, np.ones(1), np.array([len(items)], float), [1.0])
        return self._guess(self._review(sample) if sample else [])


_model = cache(LetterModel)


def _frequencies(lengths: tuple[int, ...]) -> Frequencies:
    lines = (files(__package__) / TABLE_FILE).read_text("utf-8").splitlines()
    (_, *languages), *rows = csv.reader((e for e in lines if e[0] != "#"), delimiter="\t")
    return {
        language: {
            gram.replace(WORD_EDGE, " "): int(per_million[column]) / 1e6
            for gram, *per_million in rows
            if len(gram) in lengths
        }
        for column, language in enumerate(languages)
    }
