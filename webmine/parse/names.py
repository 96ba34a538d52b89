"""What an element's tag, class, id and role say about it."""

from __future__ import annotations

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

# Each hint is a pattern for one word of a name. Tags begin with "<", and states with "@".
_PATTERNS = {
    "navigation": r"<nav|<menu|.{0,6}nav(bar|igation|i|links?|header|footer)?|.{0,6}menue?(bar)?"
    r"|.*breadcrumbs?|pagination|pager|paging|toolbar|topbar|(skip|jump)(link)?|toplang|bottomlang"
    r"|.*switcher|next|prev|previous|subnav|tabs",
    "header": r"<header|.{0,6}header|masthead|banner|kopf.*|branding|logo",
    "footer": r"<footer|.*footer.*|foot|contentinfo|colophon|copyright|fuss.*|legal|imprint",
    "sidebar": r"<aside|.*sidebar.*|aside|side|complementary|seitenleiste|rail|secondary",
    "widget": r"widgets?|blogroll|archives?|calendar",
    "comments": r"comments?(list|form|box|area|s?wrapper|block|body)?|comentarios?|commentaires?"
    r"|kommentare?|respond|disqus|replies|reply|trackbacks?|pingbacks?|discussion",
    "related": r".*related.*|recommend.*|similar|popular|trending|teasers?|more|readmore|latest"
    r"|recent|outbrain|taboola|yarpp|upsells?|crosssell|suggest.*",
    "sharing": r"share.*|sharing|shariff|social.*|addthis|addtoany|follow|likes?|print|sociable",
    "promotion": r"ads?|advert.*|adsense|anzeige|werbung|sponsor.*|promo.*|cta|.*newsletter.*"
    r"|subscri.*|signup|paywall|donat.*|login|register|affiliate|optin|mailchimp",
    "overlay": r"<dialog|.*cookie.*|.*consent.*|gdpr|cmplz|onetrust|modal|popup|overlay"
    r"|(alert)?dialog|drawer|offcanvas|tooltip|dropdown",
    "author": r"authors?|autor(in|en)?|auteur|byline|bio|vcard|creator|writer",
    "date": r"<time|date(time|line|posted)?|datum|published|pubdate|posted|timestamp|time|created"
    r"|fecha|.{4,7}date(?<!update)(?<!idate)",
    "details": r"meta(data)?|postmeta(data)?|tags?|taglist|tagcloud|categor(y|ies)|cat|topics"
    r"|keywords|labels|info|utility|rating"
    r"|disclaimer|disclosure|signature|stats|actions",
    "caption": r"<figcaption|<figure|.*caption.*|credits?|gallery|photo|image|figure|bild.*",
    "form": r"<form|<fieldset|<label|<select|<option|.{0,7}form(?<!platform)|search|filters?",
    "button": r"<button|btn|buttons?",
    "hidden": r"@hidden|<noscript|hidden|hide|sr|visuallyhidden|reader|invisible|assistive",
    "main": r"<main|@main",
    "article": r"<article|h?entry|post|article|story|artikel|beitrag",
    "content": r".*content|.*body|text|prose|rte|richtext|markdown|inhalt"
    r"|description|document|editor|wysiwyg|message|cooked",
    "summary": r"intro|lead|lede|excerpt|summary|abstract|standfirst|subtitle|dek|vorspann",
    "card": r"cards?|tile|item|grid|carousel|slider?|swiper",
    "product": r"products?|pdp|specs?|specifications?|features|details",
    "offer": r"price|pricing|cart|shipping|delivery|variants?|swatch(es)?|quantity|facets?|sort",
    "review": r"reviews?|testimonials?|yotpo|jdgm|stars?",
    "forum": r"forums?|thread|topic|message|postbody|cooked|answers",
    "contents": r"toc|toctree|contents",
    "question": r"<details|<summary|faqs?|accordion|question|answer",
    "note": r"note|warning|caution|tip|important|admonition|callout|alert|notice|danger",
    "paragraph": r"<p",
    "title": r"<h1",
    "heading": r"<h[1-6]",
    "item": r"<li",
    "definition": r"<d[dt]",
    "table": r"<table",
    "code": r"<pre",
    "quote": r"<blockquote",
}
# "template" is given by a whole name that cannot be a wrapper's, as "content-sidebar-wrap" can.
_TEMPLATE = re.compile(
    r"<(?:nav|aside|footer|header|dialog|noscript|select)|@hidden|navigation|contentinfo|banner"
    r"|(?:(?:site|page|main|global|top)[-_]?)?(?:sidebar|footer|header|nav|navbar|menu)"
    r"|.*(?:skip|jump)[-_]?(?:link|to[-_]|nav).*|breadcrumbs?|comment[-_]?(?:respond|form)|respond"
    r"|related[-_]?(?:posts|articles)|(?:share|sharing)[-_]?(?:buttons|links)|social[-_]?shar(?:e|ing)"
    r"|.*cookie[-_]?(?:law|banner|notice|consent|bar|popup|modal|message|warning).*",
    re.IGNORECASE,
)
HINTS = {name: 1 << bit for bit, name in enumerate([*_PATTERNS, "template"])}

_ANY_HINT = re.compile("|".join(f"(?:{pattern})" for pattern in _PATTERNS.values()))
_COMPILED = [(re.compile(pattern), HINTS[name]) for name, pattern in _PATTERNS.items()]
_WORD = re.compile(r"^[<@][a-z][a-z0-9]*|[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
# These name a state, the page's subject or a style rule, as "has-sidebar" and "tag-social" do.
_NO_NAME = re.compile(
    r"(?:has|with|without|no|is|not|show|tag|category|format|overflow|text|bg)[-_]|.*[:\[]"
    r"|(?:content|layout|template).*sidebar|anchor(?:With|Target)|wy-(?:nav-content|\w+-for-nav)"
    r"|.*tabs[-_]+pane|field-+label-|dt-empty-"
)
# What wikis, manuals and highlighters print around a page's text, inside its <main>.
_SMALL_PRINT = re.compile(
    r"siteSub|catlinks|pageId|docInfo|altlinks|trac-(?:help|modifiedby)|line-numbers-wrapper"
    r"|theme-doc-(?:version-banner|toc-\w+)|bd-header-version-warning|sl-banner|md-source-file"
)
# A paragraph of this name is part of an entry in an API reference, and no comment.
_DISCUSSION = re.compile(r"^(<(?:p|h\d)) discussion$")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TAB = re.compile(r"tabs?[-_]*(?:pane|content)|accordion|spoiler", re.IGNORECASE)
_BOOTSTRAP_TABS = re.compile(r" tab-(?:pane|content)(?: |$)")
_ANSWER = re.compile(r"faq|answer", re.IGNORECASE)
_MESSAGE = re.compile(
    r"thank|success|error|wrong|feedback|result|no[-_]?match|empty|loading|-form\b"
    r"|\b(?:in)?correct\b",
    re.IGNORECASE,
)
# Other elements take their ids from their text, and so from the page's subject.
_DIVISION = r"(?:(?:sub)*section|chapter|(?:appendix|unnumbered)(?:(?:sub)*sec)?)(?:-level-extent)?"
_SECTION = re.compile(rf"<div {_DIVISION}$|<(?:div section|section) level\d|<div spec ")
_NAMED_BY_ID = re.compile(r"<(?:div|ul|ol|aside|form|table|td|p|li|a) ")
_NAMING_ATTRIBUTES = frozenset({"id", "role", "itemprop", "style", "hidden"})
_RDOC_MEMBERS = ("method-c-", "method-i-", "attribute-c-", "attribute-i-")
_LINK_OF_HEADING = 'a.headerlink[href$="#comments"], a.toc-backref'
_LONGEST_NAME = 200


def name_of(node: LexborNode) -> str:
    """Return all that names an element, as one string. A site repeats few of them."""
    if not (attributes := node.attributes):
        return f"<{node.tag}"
    name = f"<{node.tag} {attributes.get('class') or ''}"[:_LONGEST_NAME]
    if _NAMING_ATTRIBUTES.isdisjoint(attributes):
        return name
    identifier = attributes.get("id") or ""
    # An id with a dot is a symbol in an API reference: RequestsCookieJar.get. RDoc has a prefix.
    is_symbol = "." in identifier and not _TEMPLATE.fullmatch(identifier.rpartition(".")[2][:40])
    is_symbol = is_symbol or identifier.startswith(_RDOC_MEMBERS)
    if identifier and not is_symbol and _is_named_by(identifier, name, node):
        name += " " + identifier[:40].rstrip("0123456789")
    if role := attributes.get("role") or attributes.get("itemprop"):
        name += " @main" if role == "main" else " " + role[:40]
    stays_hidden = is_hidden(attributes) and not _is_shown_later(name, attributes)
    return f"{name} @hidden" if stays_hidden else name


def _is_named_by(identifier: str, name: str, node: LexborNode) -> bool:
    # Bootstrap's examples call a tab's panel after the menu that opens it: "nav-home", "menu1".
    if _BOOTSTRAP_TABS.search(name) and hints_of(identifier[:40]) & HINTS["navigation"]:
        return False
    if identifier != "comments":
        return bool(_NAMED_BY_ID.match(name) and not _SECTION.match(name))
    is_sphinx = name == "<section " and node.css_first(_LINK_OF_HEADING)
    return not (is_sphinx or _SECTION.match(name))


def is_hidden(attributes: dict[str, str | None]) -> bool:
    style = attributes.get("style")
    return "hidden" in attributes or bool(style and _HIDDEN_STYLE.search(style))


def _is_shown_later(name: str, attributes: dict[str, str | None]) -> bool:
    """Tell a closed tab or accordion, and the content that React streams for a script to move."""
    # An id often names a panel's subject: class="faq" id="results". So does a tab's other class.
    names = classes if _ANSWER.search(classes := attributes.get("class") or "") else name
    is_message = any(_MESSAGE.search(each) for each in names.split() if not each.startswith("has-"))
    return (
        attributes.get("hidden") == "until-found"
        or (attributes.get("id") or "").startswith("S:")
        or (attributes.get("role") == "region" and "aria-labelledby" in attributes)
        or any(_TAB.search(each) and not _MESSAGE.search(each) for each in name.split())
        or bool(_ANSWER.search(names) and not is_message)
    )


@lru_cache(maxsize=20_000)
def hints_of(name: str) -> int:
    """Return the ``HINTS`` that a name gives, as bits."""
    hints = 0
    for token in _DISCUSSION.sub(r"\1", name).split():
        hints |= _hints_of_token(token)
    return hints


@lru_cache(maxsize=20_000)
def _hints_of_token(token: str) -> int:
    if _SMALL_PRINT.fullmatch(token):
        return any_of("details footer template")
    hints = 0
    for word in () if _NO_NAME.match(token) else _WORD.findall(token):
        hints |= _hints_of_word(word.lower())
    return hints | HINTS["template"] if hints and _TEMPLATE.fullmatch(token) else hints


@lru_cache(maxsize=20_000)
def _hints_of_word(word: str) -> int:
    if not _ANY_HINT.fullmatch(word):
        return 0
    return sum(bit for pattern, bit in _COMPILED if pattern.fullmatch(word))


def any_of(names: str) -> int:
    """Return the bits of the hints in *names*."""
    return sum(HINTS[name] for name in names.split())


POST = any_of("main article")
"""The hints of an element that holds a page's own content."""
BYLINE = any_of("author date details")
"""Those of a line that says who wrote a post, when, or under which tags."""
