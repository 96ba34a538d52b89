"""Language identification for texts, and language hints for links."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from webmine.language.codes import language_code
from webmine.language.hints import hinted_confidence
from webmine.language.letters import LetterModel
from webmine.language.model import LanguageGuess, LanguageModel
from webmine.language.plugin import PluginModel
from webmine.language.review import ProfileModel

__all__ = ["LanguageGuess", "LanguageModel", "hinted_confidence", "language_code", "language_model"]

_BUILT_IN: dict[str, Callable[[], LanguageModel]] = {
    "profiles": ProfileModel,
    "letters": LetterModel,
}


@cache
def language_model(name: str) -> LanguageModel | PluginModel:
    """Return the model "profiles" or "letters", or a user's, named as ``module.function``."""
    built_in = _BUILT_IN.get(name.strip().lower())
    return built_in() if built_in else PluginModel(name.strip())
