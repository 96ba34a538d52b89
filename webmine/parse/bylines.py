"""Reads the short lines that say who wrote a page, and when."""

from __future__ import annotations

import re
from collections.abc import Collection

from webmine.parse.dates import date_in_text
from webmine.utils.text import OTHER_FULL_STOPS

BY = re.compile(
    r"^(?:(?:written|posted|geschrieben|publié)\s+)?"
    r"(?:by|von|par|por|di|door|av|af|author|autor(?:in)?|auteur|автор|作者|بقلم|מאת"
    r"|(?:著者|yazar|tác giả|लेखक|نویسنده|ავტორი)(?=\s*(?:[:：]|$)))\b\s*[:：]?\s*",
    re.IGNORECASE,
)
# "Di Wang" and "Di Stefano, Bo", unlike the Italian byline "Di Mario Rossi".
_SURNAME = re.compile(r"Di \w+$|(?:[Dd]i|[Vv]on) \w+,")
_WORK_BY = re.compile(r"(?:article|report|review|story|text|words) by ", re.IGNORECASE)
_AND = re.compile(r"^[ ,/&]*(?:(?:and|und|et|y|e|en|och|и) )?")
POSTED_BY = re.compile(r"(?:written|posted) by\b", re.IGNORECASE)
# Outside a byline, these may tell of the page's subject: "Opened by the Queen".
_BEFORE_NAME = re.compile(
    r"^(?:added|created|submitted|opened|reported|.{0,20} posts|.{0,20} beiträge) (?=by |von )",
    re.IGNORECASE,
)
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|(?:Sept?|Nov|Dec)(?:ember)?|Oct(?:ober)?)\.?"
)
_AFTER_NAME = re.compile(
    r"\s+(?:[|·•–—-]|on|am|le|Published:?|(?:Last )?Updated:?)(?:\s|$)"
    rf"|,?\s+{_MONTH} \d\d?,|,?\s+\d|\t"
)
_DAY = re.compile(rf"\d\d?\. \w+|\d\d? {_MONTH}|(?!Jan$|April|May|June){_MONTH}")
_HOUR = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b|noon|midnight")
MAIL_ADDRESS = re.compile(r"@|\Wat\W+\w[\w-]*(?:\.\w|\W+dot\W)", re.IGNORECASE)
OF_MEMBER = re.compile(
    r"(?:joined|registered|member since|last (?:seen|online|visit)|registriert"
    r"|(?:dabei|mitglied) seit|inscrit(?:\(e\))? le|registrado|зарегистрирован)"
    r"(?: on)?\s*:?\s*(?:\d|\w+\.? \d|$)",
    re.IGNORECASE,
)
"""The dates in a forum member's profile, beside each of their posts."""
UPDATED = re.compile(r"updat|modifi|aktualis|geändert|actualiz|mis à jour", re.IGNORECASE)
_PUBLISHING = re.compile(
    r"veröffentl|(?<!un)publish|publik(?:a[cst]|o[vw]|ác|uo)|публик(?:ов|ув|ац)"
    r"|gepubliceerd|geplaatst"
    r"|\b(?:post(?:ed|et|é|a[dt][oa])\b|publi(?:é|e le\b|e ?:|zier|cer|ser)|pubb?lica[cçdtz]"
    r"|erstellt|geschrieben|written|creat(?:ed|ion)|edited|écrit|escrito)",
    re.IGNORECASE,
)
_NAMED_DAY = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|sonnabend|christmas|easter\b|ostern\b"
    r"|(?:mo|di|mi|do|fr|sa|so|mon|tue|wed|thu|fri|sat|sun)\W*$",
    re.IGNORECASE,
)
_CODE = re.compile("::|=")
# Labels have two characters too, so the first must be one of the commonest surnames.
_TWO_HAN = re.compile(
    "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭]"
    "[\u4e00-\u9fff]"
)
_FULL_STOPS = tuple(OTHER_FULL_STOPS)
# Any sentence may have these verbs, so they count only as labels, or if said of the page itself.
_WRITING = "(?:修[订訂改]|撰[写寫]|[编編][辑輯集]|執筆|作成)"
_PUBLISHING_IN_ASIA = re.compile(
    "[发發][布佈表]|公開|投稿|更新|प्रकाशित|প্রকাশিত"
    f"|{_WRITING}[日于於：:]|^(?:本文|この記事).*{_WRITING}"
)
# Slavic languages end a date with an abbreviation of "year", also after a label or a name.
_YEAR_SIGNS = (" г.", " р.", " r.", " g.")
_LONGEST_UNSPACED_BYLINE = 25
_WORDS_BEFORE_NAME = 4
_WORDS_IN_NAME = 4
LONGEST_LABEL = 160


def without_by(text: str) -> str:
    name = text.strip()
    return name if _SURNAME.match(name) else BY.sub("", name)


def leading_names(line: str, names: Collection[str]) -> list[str]:
    """Return those of the *names* that a byline opens with."""
    rest, found = BY.sub("", line), []
    while name := max((each for each in names if _opens(rest, each)), key=len, default=""):
        found.append(name)
        rest = _AND.sub("", rest[len(name) :])
    return found


def _opens(text: str, name: str) -> bool:
    return text.startswith(name) and text[len(name) : len(name) + 1] in " ,|/"


def name_in(text: str) -> str:
    """Return the name in a line that is marked up as a byline, or "" if it has none."""
    name = _AFTER_NAME.split(BY.sub("", _BEFORE_NAME.sub("", text)), 1)[0].strip(" ,:|→")
    if (
        (2 < len(name) <= 60 or _TWO_HAN.fullmatch(name))
        and name.count(" ") < 6
        and not (_is_lower(name[0]) or _CODE.search(name) or _DAY.fullmatch(name))
    ):
        return "" if dates_page(name) and name.istitle() and " " not in name else name
    return ""


def is_name(text: str) -> bool:
    """Tell a link's text that is a name from "View all posts"."""
    words = text.split()
    return (
        0 < len(words) <= _WORDS_IN_NAME and name_in(text) == text and not _is_lower(words[-1][0])
    )


def _is_lower(letter: str) -> bool:
    """Georgian letters count as lower case, yet names have no capital."""
    return letter != letter.title()


def is_sentence(text: str) -> bool:
    """A date or a "by" within a sentence belongs to its subject."""
    if text.endswith("."):
        is_dateline = text.endswith(_YEAR_SIGNS) and (":" in text or "," in text)
        return text.count(" ") - is_dateline > 4
    if not text.endswith(_FULL_STOPS) or _PUBLISHING_IN_ASIA.search(text):
        return False
    return text.count(" ") > 4 or (text[-1] in "。．" and len(text) > _LONGEST_UNSPACED_BYLINE)


def is_mention(name: str, line: str) -> bool:
    """Whether a name stands within a sentence that does not say that it is the author's."""
    before, _, after = line.partition(name or line or " ")
    if not ((words := before.split()) and after and is_sentence(line)):
        return False
    is_set_apart = words[-1][-1] in "|·•:" or (words[-1][-1] in "-–—/" and date_in_text(before))
    # "By staff writer Ann Smith", unlike "By default, this opens".
    opens = BY.match(before) or _WORK_BY.match(before)
    is_role = opens and len(words) <= _WORDS_BEFORE_NAME and "," not in before
    says_by = is_role or BY.match(name) or BY.match(words[-1])
    return not (is_set_apart or says_by or dates_page(line))


def is_byline(line: str, date: str) -> bool:
    """Tell "By Ann Smith on 5 May." from "By Friday 5 May, all claims had been made."."""
    name = BY.sub("", line).partition(date or line)[0]
    return bool(BY.match(line)) and name[:1].isupper() and not _NAMED_DAY.match(name)


def signer(line: str) -> str:
    """Return the name in "By: anna on 5 May 2023, 10 a.m.", which is no sentence."""
    label = BY.match(line) if len(line) <= LONGEST_LABEL else None
    if not label or not label[0].rstrip().endswith((":", "：")):
        return ""
    name = _AFTER_NAME.split(rest := line[label.end() :], 1)[0]
    is_name = name[:1].isalpha() and name.count(" ") < 3 and not _NAMED_DAY.match(name)
    when = rest[len(name) :]
    # "By: ferry, 5 May 2023" names nobody. A forum, with names in lower case, gives the hour.
    is_name = is_name and (name[0].isupper() or bool(_HOUR.search(when)))
    return name if is_name and "@" not in name and date_in_text(when) else ""


def name_of_sender(sender: str) -> str:
    """Return the name in "Ann <ann@example.org>" or "ann at example.org (Ann)"."""
    name = sender.partition("<")[0]
    if MAIL_ADDRESS.search(name):
        name = name.rpartition(" (")[2].removesuffix(")")
    return "" if MAIL_ADDRESS.search(name) else name.strip(' "')


def dates_page(line: str) -> bool:
    return bool(_PUBLISHING.search(line) or UPDATED.search(line))
