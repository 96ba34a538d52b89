"""Text as an array, so that a table can be applied to all its characters at once."""

from __future__ import annotations

import unicodedata

import numpy as np
from numpy.typing import NDArray

TABLE_SIZE = 0x10000
"""Tables cover the Basic Multilingual Plane. Their last entry stands for all that lies beyond."""


def code_points(text: str) -> NDArray[np.uint32]:
    composed = unicodedata.normalize("NFC", text)
    return np.frombuffer(composed.encode("utf-32-le", "replace"), "<u4")


def is_letter(character: str) -> bool:
    """Marks count: in Indic scripts and Thai they are the vowels."""
    return unicodedata.category(character)[0] in "LM"
