"""Makes a stored page safe to show: its text, structure and links, and nothing that acts.

The response's policy forbids scripts and requests as well. Either guard would do alone, except
against prefetch hints, which only the cleaning removes.
"""

from __future__ import annotations

from typing import NamedTuple

import nh3
from markupsafe import Markup

from webmine.models import Fetch, Page
from webmine.parse.tree import build_tree
from webmine.parse.xhtml import decode_page
from webmine.urls.normalize import SCHEMES, is_jump, normal_form, resolve
from webmine.web.marking import marked

MAX_CHARACTERS = 4_000_000

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_ID_PREFIX = "copy-"
_TAGS = nh3.ALLOWED_TAGS - {"img", "area", "map"} | {"section", "tfoot"}
_DROPPED = {
    "script",
    "style",
    "title",
    "template",
    "svg",
    "iframe",
    "select",
    "noembed",
    "noframes",
}
_ATTRIBUTES = {
    "*": {"dir", "id", "lang"},
    "a": {"href"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
}
# The keyboard must reach a block that scrolls.
_SET = {"pre": {"tabindex": "0"}}


class CachedCopy(NamedTuple):
    """A stored page's sanitised HTML or plain text."""

    body: Markup
    is_text: bool
    is_cut: bool


def sanitized_copy(page: Page, fetch: Fetch | None, query: str = "") -> CachedCopy:
    """Return a copy of a stored page that is safe to show, with the query's words marked.

    A document that is not HTML, or whose body is no longer stored, is shown as its text.
    """
    if fetch and fetch.body and page.content_type in _HTML_TYPES:
        text = decode_page(fetch).text
        body, is_text = _cleaned(text[:MAX_CHARACTERS], page.url), False
    else:
        text = page.full_text
        body, is_text = Markup.escape(text[:MAX_CHARACTERS]), True
    body = marked(body, query, page.language)
    return CachedCopy(body, is_text, page.truncated or len(text) > MAX_CHARACTERS)


def _cleaned(markup: str, url: str) -> Markup:
    tree = build_tree(markup)
    base_tag = tree.css_first("base[href]")
    base = (base_tag and _absolute(base_tag.attributes["href"] or "", url)) or url
    for image in tree.css("img[alt]"):
        image.replace_with(f" {image.attributes['alt'] or ''} ")
    # A link that is only an icon would be left empty.
    for link in tree.css("a[href][aria-label]"):
        if not link.text(strip=True):
            link.insert_child(link.attributes["aria-label"] or "")
    for target in tree.css("a[name]:not([id])"):
        target.attrs["id"] = target.attributes["name"]
    # The cleaner would pass on what a noscript element holds as escaped source text.
    tree.unwrap_tags(["noscript"])

    def relink(_: str, attribute: str, value: str) -> str | None:
        # A browser takes these two for the top of any page.
        if attribute != "href" or value in ("#", "#top"):
            return value
        if value and is_jump(value):
            return f"#{_ID_PREFIX}{value[1:]}"
        # A table of contents may name its own page in full.
        target, _, part = (absolute := _absolute(value, base) or "").partition("#")
        is_own = part and is_jump(f"#{part}") and normal_form(url) == _normal(target)
        return f"#{_ID_PREFIX}{part}" if is_own else absolute or None

    cleaner = nh3.Cleaner(
        _TAGS, _DROPPED, _ATTRIBUTES, relink, id_prefix=_ID_PREFIX, set_tag_attribute_values=_SET
    )
    return Markup(cleaner.clean((tree.body and tree.body.html) or ""))


def _normal(url: str) -> str | None:
    return normal_form(url) if url.startswith(SCHEMES) else None


def _absolute(href: str, base: str) -> str | None:
    try:
        url = resolve(href, base)
    except ValueError:
        return None
    return url + "".join(href.partition("#")[1:]) if url.startswith((*SCHEMES, "mailto:")) else None
