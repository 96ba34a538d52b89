"""Language identification for texts, and language hints for links."""

from __future__ import annotations

from functools import cache

from webmine.language.codes import language_code
from webmine.language.hints import hinted_confidence
from webmine.language.letters import LetterModel
from webmine.language.model import LanguageGuess, LanguageModel
from webmine.language.profiles import profile_table

__all__ = ["LanguageGuess", "LanguageModel", "hinted_confidence", "language_code", "language_model"]


@cache
def language_model(name: str) -> LanguageModel:
    """Return the model "profiles" or "letters"."""
    return LetterModel() if name == "letters" else LanguageModel(profile_table())
