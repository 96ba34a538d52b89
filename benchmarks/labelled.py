"""The two public sets of labelled pages, and the measure that each one defines."""

from __future__ import annotations

import json
import lzma
import re
from collections import Counter
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_WORD = re.compile(r"\w+")


def read_rows(path: Path) -> list[Row]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_f1(text: str, truth: str) -> float:
    """WCXB's measure for one page: F1 on the bags of words."""
    found, wanted = Counter(words(text)), Counter(words(truth))
    if not found and not wanted:
        return 1.0
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def snippet_scores(texts: list[str], rows: list[Row]) -> tuple[float, float, float]:
    """trafilatura's measure: precision, recall and F1 over the snippets of all pages."""
    right = wrong = wanted = 0
    for text, row in zip(map(folded, texts), rows, strict=True):
        right += sum(folded(snippet) in text for snippet in row["with"])
        wrong += sum(folded(snippet) in text for snippet in row["without"])
        wanted += len(row["with"])
    return right / (right + wrong), right / wanted, 2 * right / (right + wrong + wanted)


def folded(text: str) -> str:
    return " ".join(text.split())
