"""Tells the figures that a text is about from those that change with every request."""

from __future__ import annotations

import re
import string
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

YEAR = r"(?:19|20|21)\d\d"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
CALENDAR_WORDS = frozenset(
    """january february march april may june july august september october
    november december jan feb mar apr jun jul aug sep sept oct nov dec
    st nd rd th am pm monday tuesday wednesday thursday friday saturday
    sunday mon tue wed thu fri sat sun januar februar märz mai juni juli
    oktober dezember montag dienstag mittwoch donnerstag freitag samstag
    sonntag janvier février mars avril juin juillet août septembre
    octobre novembre décembre lundi mardi mercredi jeudi vendredi samedi
    dimanche enero febrero marzo abril mayo junio julio agosto
    septiembre octubre noviembre diciembre lunes martes miércoles jueves
    viernes sábado domingo""".split()  # noqa: SIM905
)
# The beginnings of words that label a counter, a timestamp, a session or a server.
VOLATILE_LABEL = re.compile(
    r"\b(?:visit|views\b|viewed|viewing|pageview|hits\b|counter\b|users\b|guests\b|readers\b"
    r"|likes\b|shares\b|comments?\b|downloads\b|session|sid\b|phpsess|jsess|token|nonce|csrf"
    r"|request|trace|ray\b|serve[dr]\b|node\b|mirror|cache|generated|rendered|queries"
    r"|timestamp|updated|modified|printed|retrieved|accessed"
    r"|besuch|aufruf|zugriff|zähler|sitzung|kommentar|aktualisiert|gedruckt|vues\b|compteur"
    r"|vistas\b|sesi[oó]n|sessão|acessos|visualiza|bezoek|besök|besøk|besøg|kävij|odwiedz"
    r"|wyświetl|návštěv|látogat|ziyaret|görüntülen|pengunjung|dilihat|lượt|επισκ|посе[тщ]"
    r"|просмотр|сесси|відвід|перегляд|زائر|زوار|زيار|مشاهد|بازدید|מבקר|צפיות|आगंतुक)"
    r"|访问|訪問|访客|訪客|浏览|瀏覽|阅读|閱讀|点击|会话|閲覧|アクセス|セッション|人目|방문|조회|เข้าชม"
)
# What precedes the number of an article, a part or a document.
_ID_LABEL = re.compile(
    r"(?:\b(?:sku|isbn|ean|gtin|upc|mpn|art|article|item|part|product|produit|model|modèle|r[eé]f"
    r"|r[eé]f[eé]rence|order|serial|size|größe|taille|talla|артикул|модель|код"
    r"|(?:artikel|produkt|bestell|modell)\w*)"
    r"|品番|型番|商品番号|货号|貨號|型号|型號|编号|編號|품번)"
    r"(?:\W*(?:number|nummer|no|nr|id|code))?\W*$"
)
_ELAPSED = re.compile(
    r" ?(?:(?:m?s|µs|mins?)\b|(?:milli)?se[ckg]|сек|мс\b|秒|毫秒|ミリ秒|초"
    r"|(?:minutes?|hours?|days?|weeks?) ago|times\b|mal\b|fois\b|veces\b|раз\b|\w* ?online\b)"
)
_COUNTED = re.compile(r" (?:views|hits|visits|comments|aufrufe|просмотр\w+)\b(?!:)")
_AGO = ("vor ", "il y a ", "hace ", "há ")
# Each of these three follows a first digit: a search for that is many times faster.
_DATE = (
    r"(?:\d{3}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?(?!\d)[t日일]?"
    rf"|\d?(?:[-/.]\d\d?[-/.]{YEAR}|/\d\d?/\d\d|月\d\d?日"
    rf"|(?:st|nd|rd|th|er|\.)?,?(?: de)?(?: [^\W\d]++\.?,?(?: de)?)? {YEAR})(?![.,]?\d))"
)
_TIME = (
    r"(?:(?<=[01])\d|(?<=2)[0-4])?[:時时h][0-5]\d(?:[:分][0-5]\d(?:[.,]\d+)?)?[z分秒]?"
    r"(?: ?[ap]m| ?[+-]\d\d:?00)?(?!\d)"
)
_OTHER = r"(?:[.,:/-]?[\da-z])*+"
_FIGURE = re.compile(rf"\d(?:(?P<date>{_DATE})|(?P<time>{_TIME})|{_OTHER})")
_APPOINTMENT = re.compile(r"\d+\D(?:00|15|30|45)\D*")
# A UUID, a session id, a Unix time, or a fraction of a second.
_RANDOM = re.compile(
    rf"{UUID}|(?=.*[a-z])[a-z0-9]{{16,}}"
    r"|1[6-9]\d{8}(?:\d{3}|\.\d+)?|0[.,]\d{4,}"
)
_SENTENCE_END = re.compile(r"[\n|·•。]|[.!?;] ")
_LETTERS = string.ascii_lowercase + "-"
_CACHED_WORDS = 20_000
_CONTEXT = 40
_CONTEXT_WORDS = 4
# A text with more times than this, such as a timetable or a race's results, is about them.
_MAX_TIMES = 4


class Figure(NamedTuple):
    """A word with a digit in it, and a little of the text on each side."""

    text: str
    before: str
    after: str
    labelled: bool = False
    """It follows a label such as "Article number"."""


def stable_figures(text: str, limit: int) -> list[Figure]:
    """Return the figures, in lower case, but for dates, times, timers, counters and session ids.

    Only the first *limit* are looked at.
    """
    text = text.lower()
    stable, times = [], []
    for found in islice(_FIGURE.finditer(text), limit):
        if found.lastgroup == "date":
            continue
        start, end = found.span()
        head, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        before = head.rstrip(_LETTERS)
        word = head[len(before) :] + found[0]
        if found.lastgroup == "time":
            times.append(Figure(word, before, after))
        elif _is_id_label(*before.split()[-2:]) and not _COUNTED.match(after):
            stable.append(Figure(word, before, after, labelled=True))
        elif _ELAPSED.match(after) or before.endswith(_AGO):
            times.append(Figure(word, before, after))
        elif not _is_volatile(word, before, after):
            stable.append(Figure(word, before, after))
    return stable + times if len(times) > _MAX_TIMES else stable


def without_clock(text: str) -> str:
    """Remove a timestamp from a short text in lower case. A date alone is none, nor is "19:30"."""
    times = (found[0] for found in _FIGURE.finditer(text) if found.lastgroup == "time")
    if not all(map(_APPOINTMENT.fullmatch, times)):
        return _FIGURE.sub(lambda found: " " if found.lastgroup else found[0], text)
    return text


def _is_volatile(figure: str, before: str, after: str) -> bool:
    if _RANDOM.fullmatch(figure):
        return True
    earlier, later = before.split()[-_CONTEXT_WORDS:], after.split(None, 2)[:2]
    if len(figure) <= 2 and not CALENDAR_WORDS.isdisjoint(earlier[-1:] + later[:1]):
        return True
    if not any(map(_is_volatile_label, (*earlier, figure, *later))):
        return False
    earlier = _SENTENCE_END.split(before.rstrip())[-1].split()[-_CONTEXT_WORDS:]
    later = _SENTENCE_END.split(after)[0].split()[:2]
    # A word with a colon labels what follows it.
    labels = [] if any(word.endswith(":") for word in later) else later
    return any(map(_is_volatile_label, (*earlier, figure, *labels)))


@lru_cache(_CACHED_WORDS)
def _is_volatile_label(word: str) -> bool:
    return bool(VOLATILE_LABEL.search(word))


@lru_cache(_CACHED_WORDS)
def _is_id_label(*words: str) -> bool:
    return bool(_ID_LABEL.search(" ".join(words)))
