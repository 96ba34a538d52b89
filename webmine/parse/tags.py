"""A page's own tags and categories, apart from those of the site and of other posts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webmine.parse.blocks import COUNTS, Blocks
from webmine.parse.metadata import Metadata
from webmine.parse.names import HINTS, POST, any_of, hints_of, name_of
from webmine.parse.url_facts import UrlFacts

_TAG_URL = re.compile(
    r"(?:^|/)(?:tags?|tagged|categor(?:y|ies))/[^?#]|[?&]tags?=.|[/=](?:Category|Kategorie):"
    r"|@@search\?Subject(?::|%3A)list=|tags(?:/|\.html)#tag:."
)
_TAG_PREFIX = re.compile(r"(?:tags?|tagged|categor(?:y|ies))[/=]|(?:Category|Kategorie|#tag):")
_TAG_NAME = re.compile(r"(?<![a-z])tag|Tag")
_LABEL = re.compile(r"\s*(?:tag(?:s|ged)?|categor(?:y|ies)):\s*", re.IGNORECASE)
_NOT_OWN = re.compile(r"cloud|hidden-?cat|sidebar|widget_", re.IGNORECASE)
# A list of all the site's tags says how many posts each has.
_COUNTED = re.compile(r"\(\d+\)")
_OTHER_POSTS = any_of("related comments overlay hidden card heading")
_FRAME = any_of("navigation header footer sidebar widget")
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_GOES_ON = re.compile(r"[\w.。!?]")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_MAX_WORDS = 4
_MAX_LINKS = 200
_MAX_DEPTH = 20


def own_tags(blocks: Blocks, metadata: Metadata) -> list[str]:
    """Return the tags that the page links to, or those that it states if they include these."""
    at = metadata.headline.block
    linked = _tidied(() if at is None else _linked_tags(blocks, at, metadata.url_facts))
    stated = _tidied(metadata.keywords())
    # A theme may link to the first tag alone.
    return stated if set(linked) < set(stated) else linked


def _tidied(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (text.strip(" ,").lstrip("# ") for text in texts))))


def _linked_tags(blocks: Blocks, headline: int, url: UrlFacts) -> Iterator[str]:
    """Yield the texts of the tags' links in the post that the block *headline* heads."""
    if not (links := list(islice(_tag_links(blocks, url), _MAX_LINKS))):
        return
    around = _ancestors(blocks, headline)
    teasers = {each.mem_id for each in _teasers(blocks)}
    for node, text, is_marked in links:
        if _is_own(node, text, around, teasers, is_marked=is_marked) and not _COUNTED.search(text):
            yield text


def _teasers(blocks: Blocks) -> Iterator[LexborNode]:
    """Yield the <article> around each linked heading."""
    headings = blocks.with_hints(HINTS["heading"])[:_MAX_LINKS]
    for element in (each for each in headings if blocks.is_linked(blocks.starts[each])):
        if article := blocks.article_of(element):
            yield blocks.nodes[article]


def _tag_links(blocks: Blocks, url: UrlFacts) -> Iterator[tuple[LexborNode, str, bool]]:
    """Yield each link with its text, and whether it has rel="tag"."""
    for node, attributes, text in blocks.links:
        href = attributes.get("href") or ""
        if "rel" in attributes and "tag" in (attributes["rel"] or "").split():
            yield node, text, True
        # The pattern is too slow for every link.
        elif (
            ("tag" in href or "tegor" in href or "@@" in href)
            and _TAG_URL.search(href)
            and url.is_on_host(href)
        ):
            yield node, text, False


def _ancestors(blocks: Blocks, block: int) -> dict[int, bool]:
    """Return the ids of the nodes around a block, and whether each is a post or lies in one."""
    nodes = [blocks.nodes[blocks.counts[block * len(COUNTS)]]]
    while (parent := nodes[-1].parent) is not None:
        nodes.append(parent)
    found, is_in_post = {}, False
    for node in reversed(nodes):
        is_post = node.tag not in ("html", "body") and hints_of(name_of(node)) & POST
        is_in_post = found[node.mem_id] = is_in_post or bool(is_post)
    return found


def _is_own(
    link: LexborNode, text: str, around: dict[int, bool], teasers: set[int], *, is_marked: bool
) -> bool:
    """Judge the elements from a link up to the nearest one *around* the headline."""
    node, hints, is_in_post = link, 0, False
    for _ in range(_MAX_DEPTH):
        if node.mem_id in around or node.parent is None:
            break
        name = name_of(node)
        if _NOT_OWN.search(name) or node.mem_id in teasers:
            return False
        if (given := hints_of(name)) & HINTS["details"] and _TAG_NAME.search(name):
            given &= ~HINTS["card"]  # A "post-tag-item" is no card of another post.
        hints, is_in_post = hints | given, is_in_post or node.tag == "article"
        node = node.parent
    is_in_post = is_in_post or around.get(node.mem_id, False)
    is_labelled = is_marked or bool(hints & HINTS["details"]) or _follows_label(link)
    if hints & _OTHER_POSTS or node.mem_id not in around:
        return False
    if hints & _FRAME:
        return is_in_post and is_labelled
    return is_labelled or (is_in_post and _is_name(link, text))


def _follows_label(link: LexborNode) -> bool:
    """Whether its line begins with "Tags:" or the like."""
    first = link.parent and link.parent.first_child
    return bool(first and _LABEL.fullmatch(first.text_content or ""))


def _is_name(link: LexborNode, text: str) -> bool:
    """Tell a tag's name from "here" and "Read more": by its address, or by its place in a list."""
    is_short, letters = len(text.split()) <= _MAX_WORDS, _letters(text)
    slugs = _TAG_PREFIX.split(unquote(link.attributes.get("href") or ""))[-1].split("/")
    starts = (
        (letters[:3], _letters(text.lower().translate(_UMLAUTS))[:3]) if is_short else (letters,)
    )
    if letters and any(_letters(slug).startswith(starts) for slug in slugs):
        return True
    if not is_short:
        return False
    after = link.next.text_content if link.next else None
    if not letters.isascii():
        # The address may spell it in Latin letters.
        return not _SENTENCE_GOES_ON.search(after or "")
    is_item = link.parent is not None and link.parent.tag == "li"
    return is_item and not any((e.text_content or "").strip() for e in (link.prev, link.next) if e)


def _letters(text: str) -> str:
    """Return the letters and digits in lower case, without accents."""
    return "".join(_WORD.findall(unicodedata.normalize("NFKD", text.casefold())))
