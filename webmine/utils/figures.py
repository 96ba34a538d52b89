"""Tells the figures that a text is about from those that change with every request."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import NamedTuple

YEAR = r"(?:19|20|21)\d\d"
CALENDAR_WORDS = frozenset(
    [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
        "jan",
        "feb",
        "mar",
        "apr",
        "jun",
        "jul",
        "aug",
        "sep",
        "sept",
        "oct",
        "nov",
        "dec",
        "st",
        "nd",
        "rd",
        "th",
        "am",
        "pm",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
        "mon",
        "tue",
        "wed",
        "thu",
        "fri",
        "sat",
        "sun",
        "januar",
        "februar",
        "märz",
        "mai",
        "juni",
        "juli",
        "oktober",
        "dezember",
        "montag",
        "dienstag",
        "mittwoch",
        "donnerstag",
        "freitag",
        "samstag",
        "sonntag",
        "janvier",
        "février",
        "mars",
        "avril",
        "juin",
        "juillet",
        "août",
        "septembre",
        "octobre",
        "novembre",
        "décembre",
        "lundi",
        "mardi",
        "mercredi",
        "jeudi",
        "vendredi",
        "samedi",
        "dimanche",
        "enero",
        "febrero",
        "marzo",
        "abril",
        "mayo",
        "junio",
        "julio",
        "agosto",
        "septiembre",
        "octubre",
        "noviembre",
        "diciembre",
        "lunes",
        "martes",
        "miércoles",
        "jueves",
        "viernes",
        "sábado",
        "domingo",
    ]
)
# The beginnings of words that label a counter, a timestamp, a session or a server.
VOLATILE_LABEL = re.compile(
    r"\b(?:visit|views\b|viewed|viewing|pageview|hits\b|counter\b|users\b|guests\b|readers\b"
    r"|likes\b|shares\b|comments?\b|downloads\b|session|sid\b|phpsess|jsess|token|nonce|csrf"
    r"|request|trace|ray id|serve[dr]\b|node\b|mirror|cache|generated|rendered|queries"
    r"|timestamp|updated|modified|printed|retrieved|accessed"
    r"|besuch|aufruf|zugriff|zähler|sitzung|kommentar|aktualisiert|gedruckt|vues\b|compteur"
    r"|vistas\b|sesi[oó]n|sessão|acessos|visualiza|bezoek|besök|besøk|besøg|kävij|odwiedz"
    r"|wyświetl|návštěv|látogat|ziyaret|görüntülen|pengunjung|dilihat|lượt|επισκ|посе[тщ]"
    r"|просмотр|сесси|відвід|перегляд|زائر|زوار|زيار|مشاهد|بازدید|מבקר|צפיות|आगंतुक)"
    r"|访问|訪問|访客|訪客|浏览|瀏覽|阅读|閱讀|点击|会话|閲覧|アクセス|セッション|人目|방문|조회|เข้าชม"
)
# What precedes the number of an article, a part or a document.
_ID_LABEL = re.compile(
    r"(?:\b(?:sku|isbn|ean|gtin|upc|mpn|art|item|part|product|produ[ik]t|model|modèle|ref|réf"
    r"|order|bestell|catalog|serial|size|größe|taille|talla|артикул|модель|код)\w*"
    r"|品番|型番|商品番号|货号|貨號|型号|型號|编号|編號|품번)"
    r"(?:\W*(?:number|nummer|no|nr|id|code))?\W*$"
)
_ELAPSED = re.compile(
    r" ?(?:(?:m?s|µs|mins?)\b|(?:milli)?se[ckg]|сек|мс\b|秒|毫秒|ミリ秒|초"
    r"|(?:minutes?|hours?|days?|weeks?) ago|times\b|mal\b|fois\b|veces\b|раз\b|\w* ?online\b)"
)
_AGO = re.compile(r"\b(?:vor|il y a|hace|há) $")
_DATE = re.compile(
    r"\d(?:\d{3}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?(?!\d)[t日일]?"
    rf"|\d?[-/.]\d\d?[-/.]{YEAR}|\d?/\d\d?/\d\d|\d?月\d\d?日"
    rf"|\d?(?:st|nd|rd|th|er|\.)?,?(?: de)?(?: [^\W\d]+\.?,?(?: de)?)? {YEAR})(?![\d.,]\d)"
)
_TIME = re.compile(
    r"(?:[01]?\d|2[0-4])[:時时h][0-5]\d(?:[:分][0-5]\d(?:[.,]\d+)?)?[z分秒]?"
    r"(?: ?[ap]m| ?[+-]\d\d:?00)?(?!\d)"
)
_FIGURE = re.compile(r"\d(?:[.,:/-]?[\da-z])*")
_RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=.*[a-z])[a-z0-9]{16,}")
_UNIX_TIME = re.compile(r"1[6-9]\d{8}(?:\d{3}|\.\d+)?|0[.,]\d{4,}")
_SENTENCE_END = re.compile(r"[\n|·•。]|[.!?;] ")
_LETTERS = string.ascii_lowercase + "-"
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
    stable, times = [], []
    for _, (figure, is_time) in zip(range(limit), _figures(text.lower()), strict=False):
        if is_time:
            times.append(figure)
        elif _ID_LABEL.search(figure.before):
            stable.append(figure._replace(labelled=True))
        elif _ELAPSED.match(figure.after) or _AGO.search(figure.before):
            times.append(figure)
        elif not _is_volatile(figure):
            stable.append(figure)
    return stable + times if len(times) > _MAX_TIMES else stable


def without_clock(text: str) -> str:
    """Remove the time of day from a short text in lower case, and then its date too."""
    rest, times = _TIME.subn(" ", text)
    return _DATE.sub(" ", rest) if times else text


def _figures(text: str) -> Iterator[tuple[Figure, bool]]:
    """Yield each figure that is no date, and whether it is a time of day."""
    end = 0
    while found := _FIGURE.search(text, end):
        start = found.start()
        if date := _DATE.match(text, start):
            end = date.end()
            continue
        time = _TIME.match(text, start)
        end = (time or found).end()
        head = text[max(0, start - _CONTEXT) : start]
        before = head.rstrip(_LETTERS)
        word = head[len(before) :] + text[start:end]
        yield Figure(word, before, text[end : end + _CONTEXT]), bool(time)


def _is_volatile(figure: Figure) -> bool:
    if _RANDOM_ID.fullmatch(figure.text) or _UNIX_TIME.fullmatch(figure.text):
        return True
    before = _SENTENCE_END.split(figure.before.rstrip())[-1].split()[-_CONTEXT_WORDS:]
    after = _SENTENCE_END.split(figure.after)[0].split()[:2]
    if len(figure.text) <= 2 and not CALENDAR_WORDS.isdisjoint(before[-1:] + after[:1]):
        return True
    # A word with a colon labels what follows it.
    labels = [] if any(word.endswith(":") for word in after) else after
    return bool(VOLATILE_LABEL.search(" ".join([*before, figure.text, *labels])))
