"""Predicts the language of a link's target from its URL, anchor text and hreflang."""

from __future__ import annotations

import re
from functools import lru_cache

from webmine.language.codes import language_code
from webmine.models import Link
from webmine.urls.normalize import host_of, path_and_query

_NAMES = {
    "af": "afrikaans", "ar": "arabic العربية عربي", "bg": "bulgarian български",
    "bn": "bengali বাংলা", "ca": "catalan català", "cs": "czech čeština česky",
    "cy": "welsh cymraeg", "da": "danish dansk", "de": "german deutsch",
    "el": "greek ελληνικά", "en": "english", "es": "spanish español espanol castellano",
    "et": "estonian eesti", "fa": "persian فارسی", "fi": "finnish suomi",
    "fr": "french français francais", "gu": "gujarati ગુજરાતી", "he": "hebrew עברית",
    "hi": "hindi हिन्दी हिंदी", "hr": "croatian hrvatski", "hu": "hungarian magyar",
    "id": "indonesian indonesia", "it": "italian italiano", "ja": "japanese 日本語",
    "kn": "kannada ಕನ್ನಡ", "ko": "korean 한국어", "lt": "lithuanian lietuvių",
    "lv": "latvian latviešu", "mk": "macedonian македонски", "ml": "malayalam മലയാളം",
    "mr": "marathi मराठी", "ne": "nepali नेपाली", "nl": "dutch nederlands",
    "no": "norwegian norsk bokmål", "pa": "punjabi ਪੰਜਾਬੀ", "pl": "polish polski",
    "pt": "portuguese português", "ro": "romanian română", "ru": "russian русский",
    "sk": "slovak slovenčina", "sl": "slovenian slovenščina", "so": "somali soomaali",
    "sq": "albanian shqip", "sv": "swedish svenska", "sw": "swahili kiswahili",
    "ta": "tamil தமிழ்", "te": "telugu తెలుగు", "th": "thai ไทย", "tl": "tagalog filipino",
    "tr": "turkish türkçe", "uk": "ukrainian українська", "ur": "urdu اردو",
    "vi": "vietnamese việt", "zh": "chinese 中文 简体中文 繁體中文",
}  # fmt: skip
_LANGUAGE_OF_NAME = {name: code for code, names in _NAMES.items() for name in names.split()}
_COUNTRIES = {
    "ar": "eg sa", "cs": "cz", "da": "dk", "de": "de at", "el": "gr", "en": "uk us au nz ie",
    "es": "es mx ar cl pe", "et": "ee", "fa": "ir", "he": "il", "ja": "jp", "ko": "kr",
    "pt": "pt br", "sl": "si", "sq": "al", "sv": "se", "uk": "ua", "vi": "vn", "zh": "cn tw",
    "bg": "bg", "fi": "fi", "fr": "fr", "hr": "hr", "hu": "hu", "id": "id", "it": "it", "lt": "lt",
    "lv": "lv", "mk": "mk", "nl": "nl", "no": "no", "pl": "pl", "ro": "ro", "ru": "ru", "sk": "sk",
    "th": "th", "tr": "tr",
}  # fmt: skip
_LANGUAGE_OF_COUNTRY = {tld: code for code, tlds in _COUNTRIES.items() for tld in tlds.split()}

_TAG = r"([a-z]{2})(?:[-_](?:[a-z]{2}|han[st]|419))?"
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
        (_LANGUAGE_OF_COUNTRY.get(host.rpartition(".")[2]), _COUNTRY),
        _anchor_cue(anchor),
        (_url_language(host, link.url), _URL),
        (_tag_language(link.hreflang.lower()), _HREFLANG),
    )
    confidence = page_confidence
    for language, strength in cues:
        if language:
            confidence += strength * ((language == wanted) - confidence)
    return confidence


def _tag_language(tag: str) -> str | None:
    code = language_code(tag) if _WHOLE_TAG.fullmatch(tag) else None
    return code if code in _NAMES else None


def _url_language(host: str, url: str) -> str | None:
    """Read ``?lang=de``, ``page.de.html``, ``/de-DE/``, ``/deutsch/`` and ``de.example.org``."""
    path, _, query = path_and_query(url).lower().partition("?")
    marked = _PARAMETER.search(query) or _FILE_SUFFIX.search(path)
    tags = [marked[marked.lastindex or 0]] if marked else []
    for part in (*tags, *path.split("/"), *host.split(".")[:-2][:1]):
        if language := _LANGUAGE_OF_NAME.get(part) or _tag_language(part):
            return language
    return None


@lru_cache(maxsize=16384)
def _anchor_cue(anchor: str) -> tuple[str | None, float]:
    """Return the language that an anchor text names or is written in, and the cue's weight."""
    from webmine.language import language_model

    words = [word.strip("()[],.:/|") for word in anchor.lower().split()]
    if len(words) == 1 and (language := _tag_language(words[0])):
        return language, _ANCHOR_NAME
    if len(words) <= 3 and (names := [word for word in words if word in _LANGUAGE_OF_NAME]):
        return _LANGUAGE_OF_NAME[names[0]], _ANCHOR_NAME
    if len(words) < 2 and anchor.isascii():
        return None, 0.0
    guess = language_model("profiles").identify(anchor)
    return guess.language, _ANCHOR_TEXT * guess.confidence


def english_name(code: str) -> str:
    """Return the language's name, or *code* if the model does not know the language."""
    return _NAMES[code].split()[0].title() if code in _NAMES else code
