"""Finds a date in a short text, as pages write it in many languages."""

from __future__ import annotations

import re
from datetime import UTC, datetime

from webmine.parse.directives import read_date
from webmine.utils.text import with_ascii_digits

# How each month's name begins, in the languages of Europe and in Turkish and Indonesian.
_MONTHS = (
    "jan jän ene genn gen янв січ stycz led oca tammi ian ιαν",
    "feb fév fev фев лют lut únor şub helmi φεβ",
    "mar mär mrz maer maa mrt már мар берез břez maalis μαρ",
    "apr avr abr ápr апр квіт kwie dub nis huhti απρ",
    "may mai mag mei maj máj мая май трав květ touko μαΐ μαϊ μαι μάι",
    "jun juin giu jún июн черв czerw červn haz kesä iun ιουν",
    "jul juil lug júl июл лип lip červenc tem heinä iul ιουλ",
    "aug aoû aou ago agu авг серп sierp srp ağu elo αυγ",
    "sep set szep сен верес wrze zář eyl syys σεπ",
    "oct okt ott out окт жовт paźdz říj eki loka οκτ",
    "nov noi ноя листоп listop kas marras νοε",
    "dec dez déc dic des дек груд grud pros ara joulu δεκ",
)
# The same in Croatian, Estonian, Irish, the Balkans, Arabic, Hebrew and Hindi. $ ends a name.
_OTHER_MONTHS = (
    "jaan siječ јануар януари يناير ינואר जनवरी",
    "veeb velj фебруар فبراير פברואר फरवरी फ़रवरी",
    "ožuj مارس מרץ मार्च",
    "travanj travnj أبريل ابريل إبريل אפריל अप्रैल",
    "svib мај$ маја$ مايو מאי$ मई$",
    "juun lipanj lipnj meith јун$ јуна јуни$ юни$ يونيو יוני$ जून$",
    "juul srpanj srpnj јул$ јула јули$ юли$ يوليو יולי$ जुलाई",
    "avgust kolovoz أغسطس اغسطس אוגוסט अगस्त",
    "rujan rujn септем سبتمبر ספטמבר सितंबर सितम्बर",
    "أكتوبر اكتوبر אוקטובר अक्टूबर अक्तूबर",
    "studeni studenog новем ноем نوفمبر נובמבר नवंबर नवम्बर",
    "dets децем ديسمبر דצמבר दिसंबर दिसम्बर",
)
_MONTH_OF = {
    name: month
    for table in (_MONTHS, _OTHER_MONTHS)
    for month, names in enumerate(table, 1)
    for name in names.split()
}
_YEAR = r"(?P<year>19\d\d|20[0-5]\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er|º)?"
_NAME = r"(?P<name>(?:[^\W\d_]|[\u0900-\u094f]){2,12})"
_FORMS = [
    re.compile(rf"(?<![A-Za-z0-9./-]){form}(?!\d)")
    for form in (
        rf"{_YEAR}\s?[-/.年년]\s?(?P<month>[01]?\d)\s?[-/.月월]\s?{_DAY}",
        rf"{_DAY}[\s.-]{{1,3}}(?:de |of |d['’])?{_NAME}[\s.,،-]{{1,3}}(?:del? )?{_YEAR}",
        rf"{_DAY} tháng (?P<month>[01]?\d),? (?:năm )?{_YEAR}",
        rf"{_NAME}\.?\s{_DAY}[\s,.]{{1,3}}{_YEAR}",
        rf"{_YEAR}\. {_NAME}\.? {_DAY}",
        rf"{_DAY}\.\s?(?P<month>[01]?\d)\.\s?{_YEAR}",
        r"(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.(?P<year>[0-3]\d)(?![.\w])",
        rf"(?P<either>[0-3]?\d)[/-]{_DAY}[/-]{_YEAR}",
    )
]
_MAY_HOLD_YEAR = re.compile(r"(?:19|20)\d\d|\d\d\.\d\d\.\d\d")
_IN_URL = re.compile(rf"[/_-]{_YEAR}([/-])(?P<month>[01]\d)\2(?P<day>[0-3]\d)(?![0-9])")
_WITHOUT_DIRECTION = str.maketrans("", "", "\u200e\u200f\u061c")
# Polish has this word for November, but no dot after the day, or else an "r." after the year.
_CROATIAN_OCTOBER = re.compile(r"\d+\. listopada \d+\b(?! ?r)")
# Nepal's calendar is in its 2080s.
_YEARS = range(1900, 2060)


def date_in_text(text: str) -> datetime | None:
    """Return the first date in *text*. One that could be either way round, as 05/06/2023, is none.

    Only an ISO 8601 or HTTP date keeps its time. With dots, the day comes first.
    """
    if not (text := text[:200]).isascii():
        text = text.translate(_WITHOUT_DIRECTION)
        # In other digits, a year of two may be that of any calendar.
        text = plain if re.search(_YEAR, plain := with_ascii_digits(text)) else text
    if not _MAY_HOLD_YEAR.search(text):
        return None
    if (date := read_date(text)) and (date.year in _YEARS) and "/" not in text:
        return date
    text = text.replace("：", ": ")
    matches = (match for form in _FORMS for match in form.finditer(text))
    return next(filter(None, map(_as_date, sorted(matches, key=re.Match.start))), None)


def date_in_url(url: str) -> datetime | None:
    match = _IN_URL.search(url)
    return _as_date(match) if match else None


def _as_date(match: re.Match[str]) -> datetime | None:
    parts = match.groupdict()
    year, day = int(parts["year"]), int(parts["day"])
    if "name" in parts:
        # Hebrew writes "in" together with the month.
        name = parts["name"].replace("İ", "i").lower().removeprefix("ב") + "$"
        starts = (name[:length] for length in range(len(name), 2, -1))
        month = next((_MONTH_OF[start] for start in starts if start in _MONTH_OF), 0)
        month -= bool(_CROATIAN_OCTOBER.match(match.string, match.start()))
    elif "either" in parts:
        month, day = sorted((int(parts["either"]), day))
        if month != day <= 12:
            return None
    else:
        month = int(parts["month"])
    try:
        return datetime(year + 2000 * (year < 100), month, day, tzinfo=UTC)
    except ValueError:
        return None
