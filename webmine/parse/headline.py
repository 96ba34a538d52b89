"""Finds a page's headline: its title without the site's name."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from webmine.parse.blocks import Blocks
from webmine.parse.names import HINTS, POST, any_of
from webmine.parse.url_facts import UrlFacts

_SEPARATOR = re.compile(
    r"(\s+(?:[-–—|·•»«›‹>/~*]+|::|:)\s+|\s*[|｜]\s*|(?<=[^\x00-\x7f])[_－](?=\w))"
)
_NOT_A_LETTER = re.compile(r"[\W_]+")
_HOME = re.compile(r"/|(?:https?:)?//[^/]+/?")
_APP = re.compile(r"<(?:div .* (?:app|root|q-app)|app-root.*)")
_SITE_HEADER = any_of("header template")
_MANUAL = re.compile(
    r" (?:do[ck]umenta\w+|docs|reference|manual|handbook|api|wiki|v?\d[\d.]*)", re.IGNORECASE
)
_HERO = re.compile(r"(?<![a-z])(?<!has-)(?<!no-)(?:hero|jumbotron)(?![a-z])")
_AROUND_CONTENT = any_of("header navigation sidebar footer")
_BESIDE_POSTS = any_of("navigation sidebar footer related")
_CHAPTER_NUMBER = re.compile(r"^[\d.]+\s")
# Enough for an <h1> to be chosen, unless a heading agrees with the title's other end.
_AFTER_SITE = 0.35
_OUTERMOST_ELEMENTS = 6
_WORDS_IN_NAME, _BYTES_IN_NAME = 3, 25
_MAX_CANDIDATES = 30
_LONGEST = 300


class Headline(NamedTuple):
    """A headline, and the block that shows it, if one does."""

    text: str
    block: int | None


def find_headline(
    blocks: Blocks, titles: Iterable[str], site: str, url: UrlFacts, *, scripted: bool
) -> Headline:
    """Choose the heading that agrees with the page's *titles*, which come best first.

    *site* is the site's name, if the page states it. *scripted* says that its scripts have run.
    """
    titles = dict.fromkeys(" ".join(t[: 2 * _LONGEST].split()) for t in titles if t.strip())
    host = _letters(url.host)
    # A logo is a link to the home page.
    links = blocks.links[:60]
    logos = (text for _, link, text in links if text and _HOME.fullmatch(link.get("href") or ""))
    sites = {_letters(name) for name in (site, *logos, *_section_name(blocks, titles))}
    sites.update(map(_letters, _names_in_menu(blocks, titles) or _names_in_banner(blocks, titles)))

    def names_site(letters: str) -> bool:
        return letters in sites or (len(letters) > 3 and letters in host)

    bare = [_without_site(title, names_site) for title in titles]
    known = [(_letters(title), _letters(each)) for title, each in zip(titles, bare, strict=True)]
    headings = [
        (blocks.names[element][:3], blocks.starts[element], blocks.ends[element])
        for element in blocks.with_hints(HINTS["heading"])
    ]
    best, best_score = Headline("", None), 0.0
    lowest = "<h3"
    for tag, start, end in sorted(headings)[:_MAX_CANDIDATES]:
        if tag > lowest or end - start > 3:
            continue
        text = " ".join(blocks.texts[start:end])
        if len(text) > _LONGEST or not (letters := _letters(text)) or names_site(letters):
            continue
        score = max((_agreement(text, letters, *each) for each in known), default=0.0)
        if tag == "<h1" and score < _AFTER_SITE and _follows_site(blocks, start, titles):
            score = _AFTER_SITE
        score = score + 0.3 if tag == "<h1" else score if score > 0.7 else 0.0
        if score > best_score:
            best, best_score = Headline(text, start), score
            # Under the <h1> "Class Valve", the <h3> "Valve" is that of a constructor.
            lowest = "<h2" if tag == "<h1" and score > 0.8 else "<h3"
        if best_score > (1.25 if tag == "<h1" else 0.95):
            break
    # Where each section has an <h1>, a block above them may show the title.
    has_sections = best_score < 1.2 and sum(tag == "<h1" for tag, _, _ in headings) > 2
    above = range(best.block or 0) if has_sections else ()
    is_section = any(blocks.texts[at] in bare and not blocks.is_linked(at) for at in above)
    # In an archive, a linked heading is a post's, even if it has the name of the tag.
    is_linked = best.block is not None and blocks.is_linked(best.block)
    is_teaser = url.is_archive and is_linked
    if (best_score >= 0.6 and not is_section and not is_teaser) or not bare:
        return best
    if is_linked and _count_linked_titles(blocks) > 2:
        best = Headline("", None)  # It heads one of the posts on a front page.
    text = next((each for each in bare if not names_site(_letters(each))), best.text or bare[0])
    if scripted and list(titles) == [text] and _heads_route(blocks, best, text):
        return best
    if text not in blocks.texts and any(text == label for _, _, label in links):
        # An og:title may be that of the section that the page links to: "Page - Section - Site".
        parts = (_SEPARATOR.split(each) for each in bare)
        text = next(("".join(each[:-2]) for each in parts if each[2:][-1:] == [text]), text)
    return Headline(text, blocks.texts.index(text) if text in blocks.texts else best.block)


def _count_linked_titles(blocks: Blocks) -> int:
    linked = (e for e in blocks.with_hints(HINTS["title"]) if blocks.is_linked(blocks.starts[e]))
    return sum(not _hints_around(blocks, each) & _BESIDE_POSTS for each in linked)


def _section_name(blocks: Blocks, titles: Iterable[str]) -> list[str]:
    """Return the middle of "Page - Project - Site", if it is the <h1> of the site's header."""
    split = [parts for title in titles if len(parts := _SEPARATOR.split(title)[::2]) > 2]
    if not (split and (tops := blocks.with_hints(HINTS["title"]))):
        return []
    at, around = blocks.starts[tops[0]], blocks.parents[tops[0]]
    subjects = [parts[0] for parts in split if blocks.texts[at] in parts[1:-1]]
    if not subjects or blocks.hints[around] & _SITE_HEADER != _SITE_HEADER:
        return []
    starts = (blocks.starts[each] for each in blocks.with_hints(HINTS["heading"]))
    later = (blocks.texts[each] for each in starts if each > at)
    return [blocks.texts[at]] if any(text in each for text in later for each in subjects) else []


def _names_in_menu(blocks: Blocks, titles: Iterable[str]) -> list[str]:
    """Return an <h1> above the menu, and the titles that make it "X Documentation"."""
    tops = blocks.with_hints(HINTS["title"])
    if not (tops and blocks.hints[blocks.parents[tops[0]]] & HINTS["navigation"]):
        return []
    name = blocks.texts[blocks.starts[tops[0]]]
    longer = [title for title in titles if _MANUAL.fullmatch(title.removeprefix(name))]
    return [name, *longer] if longer else []


def _names_in_banner(blocks: Blocks, titles: Iterable[str]) -> list[str]:
    """Return the header's <h1> and the start of "Site - Page", if a menu and "Page" follow."""
    split = [parts for title in titles if len(parts := _SEPARATOR.split(title, 1)) > 1]
    if not (split and len(tops := blocks.with_hints(HINTS["title"])) == 1):
        return []
    site, _, subject = split[0]
    name = blocks.texts[at := blocks.starts[tops[0]]]
    around = _hints_around(blocks, tops[0]) if site.startswith(name) else 0
    if not around & HINTS["header"] or around & POST:
        return []
    later = (each for each in blocks.with_hints(HINTS["heading"]) if each > tops[0])
    own = next((e for e in later if not _hints_around(blocks, e) & _AROUND_CONTENT), tops[0])
    menus = (blocks.starts[each] for each in blocks.with_hints(HINTS["navigation"]))
    is_after_menu = any(at < start < blocks.starts[own] for start in menus)
    return [name, site] if is_after_menu and blocks.texts[blocks.starts[own]] == subject else []


def _follows_site(blocks: Blocks, at: int, titles: Iterable[str]) -> bool:
    """Whether the content's heading ends the title "Site - Page", whose start it does not show."""
    letters = _letters(_CHAPTER_NUMBER.sub("", blocks.texts[at]))
    split = (parts for title in titles if len(parts := _SEPARATOR.split(title)) == 3)
    site = next((first for first, _, last in split if _letters(last) == letters), None)
    if site is None or site in blocks.texts[at:] or blocks.is_linked(at):
        return False
    is_in_content = False
    for element in blocks.ancestors(blocks.elements[at]):
        hints = blocks.hints[element]
        # An "entry-header" is a post's own.
        if hints & POST:
            return True
        # Further out, a name such as "sidebar-right" is a wrapper's.
        is_frame = hints & _AROUND_CONTENT and (not is_in_content or hints & HINTS["template"])
        if is_frame or _HERO.search(blocks.names[element]):
            return False
        is_in_content = is_in_content or bool(hints & HINTS["content"])
    return is_in_content


def _hints_around(blocks: Blocks, element: int) -> int:
    return reduce(or_, (blocks.hints[each] for each in blocks.ancestors(element)), 0)


def _heads_route(blocks: Blocks, heading: Headline, title: str) -> bool:
    """Whether this is the one <h1> in an app's content, and the *title* only the app's name."""
    is_app = any(map(_APP.fullmatch, blocks.names[:_OUTERMOST_ELEMENTS]))
    is_name = (
        len(_NOT_A_LETTER.split(title)) <= _WORDS_IN_NAME and len(title.encode()) <= _BYTES_IN_NAME
    )
    if not (is_app and is_name):
        return False
    for element in blocks.with_hints(HINTS["main"])[:1]:
        start, end = blocks.starts[element], blocks.ends[element]
        tops = [blocks.starts[each] for each in blocks.with_hints(HINTS["title"])]
        if [at for at in tops if start <= at < end] == [heading.block]:
            return title.casefold() not in " ".join(blocks.texts[start:end]).casefold()
    return False


def _agreement(text: str, letters: str, whole: str, bare: str) -> float:
    """Score a heading against one title, from 0 to 1."""
    if letters == bare:
        return 1.0
    if letters in bare or (bare and bare in letters):
        return 0.25 + 0.7 * min(len(letters), len(bare)) / max(len(letters), len(bare))
    if letters in whole:
        return 0.9 if bare in letters else 0.4 * len(letters) / len(whole)
    words = [word for word in _NOT_A_LETTER.split(text.casefold()) if len(word) > 3]
    return 0.7 * sum(word in bare for word in words) / max(len(words), 3)


def _without_site(title: str, names_site: Callable[[str], bool]) -> str:
    """Drop the part that names the site, or else the shorter end."""
    name, _, rest = title.partition(": ")
    if rest and names_site(_letters(name)):
        return rest
    if len(pieces := _SEPARATOR.split(title)) == 1:
        return title
    for at in range(2, len(pieces), 2):
        if names_site(_letters(pieces[at])) or names_site(_letters("".join(pieces[at:]))):
            return "".join(pieces[: at - 1]).partition(" | ")[0]
    if names_site(_letters(pieces[0])):
        return "".join(pieces[2:])
    if pieces[1].strip() in ("»", "›", ">", "::", ":") and len(title) > 2 * len(pieces[0]) + 3:
        return title.rpartition(pieces[1])[2]
    bars = [at for at in range(1, len(pieces), 2) if "|" in pieces[at]]
    return "".join(pieces[: bars[0] if bars else -2]) or title


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())
