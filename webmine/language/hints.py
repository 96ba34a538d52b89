"""Predicts the language of a link's target from its URL, anchor text and hreflang."""

from __future__ import annotations

import re
from functools import lru_cache

from webmine.language.codes import LANGUAGE_OF_NAME, PROFILE_LANGUAGES, language_code
from webmine.models import Link
from webmine.urls.normalize import host_of, path_and_query

_COUNTRIES = {
    "ar": "eg sa", "cs": "cz", "da": "dk", "de": "de at", "el": "gr", "en": "uk us au nz ie",
    "es": "es mx ar cl pe", "et": "ee", "fa": "ir", "he": "il", "ja": "jp", "ko": "kr",
    "pt": "pt br", "sl": "si", "sq": "al", "sv": "se", "uk": "ua", "vi": "vn", "zh": "cn tw",
    "bg": "bg", "fi": "fi", "fr": "fr", "hr": "hr", "hu": "hu", "id": "id", "it": "it", "lt": "lt",
    "lv": "lv", "mk": "mk", "nl": "nl", "no": "no", "pl": "pl", "ro": "ro", "ru": "ru", "sk": "sk",
    "th": "th", "tr": "tr",
    "am": "et", "az": "az", "bs": "ba", "eu": "eus", "fo": "fo", "gl": "gal", "hy": "am",
    "is": "is", "ka": "ge", "kk": "kz", "km": "kh", "mn": "mn", "ms": "my", "sr": "rs", "tg": "tj",
    "uz": "uz",
}  # fmt: skip
_LANGUAGE_OF_COUNTRY = {tld: code for code, tlds in _COUNTRIES.items() for tld in tlds.split()}

_SUBTAGS = r"(?:[-_](?:han[st]|latn|cyrl))?(?:[-_](?:[a-z]{2}|419))?"
_TAG = rf"([a-z]{{2,3}}){_SUBTAGS}"
_AMBIGUOUS_CODE = re.compile(r"/(?:ca|cs|hr|id|it|no|uk)[/.]")
_FOLDER_OR_HOST = re.compile(rf"(?<=/)(?:[a-z]{{2}}{_SUBTAGS}|www)[/.]", re.IGNORECASE)
_WHOLE_TAG = re.compile(_TAG)
_PARAMETER = re.compile(rf"(?:^|[&;])(?:hl|lang|language|locale|lng)={_TAG}(?:$|[&;])")
_FILE_SUFFIX = re.compile(rf"[._]{_TAG}\.(?:html?|php|pdf|txt)$|\.html?\.{_TAG}(?:\.|$)")

# How far each kind of cue moves the page's confidence: up for the wanted language, else down.
_HREFLANG, _URL, _ANCHOR_NAME, _ANCHOR_TEXT, _COUNTRY = 0.8, 0.7, 0.6, 0.6, 0.3
_LONGEST_ANCHOR = 120


def hinted_confidence(link: Link, wanted: str, page_confidence: float) -> float:
    """Return the confidence that the link leads to the language *wanted*, from 0 to 1."""
    wanted = language_code(wanted)
    anchor = max(link.anchors, key=len, default="")[:_LONGEST_ANCHOR]
    host = host_of(link.url).partition(":")[0]
    cues = (
        (_if_telling(_LANGUAGE_OF_COUNTRY.get(host.rpartition(".")[2]), wanted), _COUNTRY),
        _anchor_cue(anchor, wanted),
        (_url_language(host, link.url, wanted), _URL),
        (_tag(link.hreflang.lower()), _HREFLANG),
    )
    confidence = page_confidence
    for language, strength in cues:
        if language:
            confidence += strength * ((language == wanted) - confidence)
    return confidence


def names_other_language(url: str, language: str) -> bool:
    """Tell whether the URL promises another language than its text has, as /de/ may."""
    if not url.startswith("http") or (code := language_code(language)) in ("", "und"):
        return False
    return _url_language(host_of(url), url, code) not in (None, code)


def has_ambiguous_code(url: str) -> bool:
    """Tell whether its code is as often a department, a country or a number as a language."""
    return _AMBIGUOUS_CODE.search(url) is not None


def without_language_prefix(url: str) -> str:
    """Return a URL without the folders and subdomains that may name a language, or "www"."""
    return _FOLDER_OR_HOST.sub("", url)


def _tag(text: str) -> str | None:
    return language_code(text) if _WHOLE_TAG.fullmatch(text) else None


def _if_telling(code: str | None, wanted: str) -> str | None:
    """Many rarer codes are also words, as in /my/ and /eu/, so they count only when wanted."""
    return code if code in PROFILE_LANGUAGES or code == wanted else None


def _url_language(host: str, url: str, wanted: str) -> str | None:
    """Read ``?lang=de``, ``page.de.html``, ``/de-DE/``, ``/deutsch/`` and ``de.example.org``."""
    path, _, query = path_and_query(url).lower().partition("?")
    marked = _PARAMETER.search(query) or _FILE_SUFFIX.search(path)
    tags = [marked[marked.lastindex or 0]] if marked else []
    for part in (*tags, *path.split("/"), *host.split(".")[:-2][:1]):
        if language := _if_telling(LANGUAGE_OF_NAME.get(part) or _tag(part), wanted):
            return language
    return None


@lru_cache(maxsize=16384)
def _anchor_cue(anchor: str, wanted: str) -> tuple[str | None, float]:
    """Return the language that an anchor text names or is written in, and the cue's weight."""
    from webmine.language import language_model

    words = [word.strip("()[],.:/|") for word in anchor.lower().split()]
    if len(words) == 1 and (language := _if_telling(_tag(words[0]), wanted)):
        return language, _ANCHOR_NAME
    if len(words) <= 3 and (names := [word for word in words if word in LANGUAGE_OF_NAME]):
        return LANGUAGE_OF_NAME[names[0]], _ANCHOR_NAME
    if len(words) < 2 and anchor.isascii():
        return None, 0.0
    guess = language_model("profiles").identify(anchor)
    if wanted not in PROFILE_LANGUAGES and guess.language not in (wanted, "en"):
        return None, 0.0  # A few words of a further language read as one of its relatives.
    return guess.language, _ANCHOR_TEXT * guess.confidence
