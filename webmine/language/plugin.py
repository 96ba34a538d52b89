"""A user's function as a language model."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Mapping

from webmine.errors import UsageError
from webmine.language.codes import language_code
from webmine.language.model import LanguageGuess
from webmine.models import UNDETERMINED
from webmine.utils.plugins import load_plugin

logger = logging.getLogger(__name__)

_SETTING = "WEBMINE_LANGUAGE_MODEL"
_TRIAL = "The library is open every day of the week."


class PluginModel:
    """A function from a text to a code, a code and a confidence, or confidences by code."""

    languages: tuple[str, ...] = ()
    """Empty: it may give any."""

    def __init__(self, path: str) -> None:
        if "." not in path and ":" not in path:
            raise UsageError(
                f"{_SETTING} cannot be {path!r}: give profiles, letters or module.function."
            )
        self._path, self._function = path, load_plugin(path, _SETTING)
        self._warned = False
        try:
            self._ask(_TRIAL)
        except Exception as error:
            raise UsageError(
                f"{_SETTING} names {path!r}, which failed on a trial text ({error!r}): give a "
                "function that takes a text and returns a code and a confidence from 0 to 1."
            ) from None

    def identify(self, text: str) -> LanguageGuess:
        """A text on which the function fails is undetermined, so that its page is kept."""
        try:
            return self._ask(text) if text.strip() else LanguageGuess.of(())
        except Exception as error:
            if not self._warned:
                self._warned = True
                logger.warning("%s failed (%r). Such texts are labelled und.", self._path, error)
            return LanguageGuess.of(())

    def _ask(self, text: str) -> LanguageGuess:
        answer = self._function(text) or {}
        if not isinstance(answer, Mapping):
            answer = dict([(answer, 1) if isinstance(answer, str) else answer])
        shares: defaultdict[str, float] = defaultdict(float)
        for tag, confidence in answer.items():
            # A sum of probabilities in single precision can come out just over 1.
            if not 0 <= float(confidence) <= 1.001:
                raise ValueError(f"the confidence is {confidence}")
            if not (code := language_code(tag)).isalpha():
                raise ValueError(f"{tag!r} is no language code")
            shares[code] = min(shares[code] + float(confidence), 1.0)
        shares.pop(UNDETERMINED, None)
        return LanguageGuess.of(shares.items())
