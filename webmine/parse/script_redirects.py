"""Reads where a nearly empty page's inline scripts send the browser, without running them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from webmine.parse.directives import REDIRECT_CHARACTERS
from webmine.parse.results import Parsed

# A longer script is an application, whose addresses need not be pages.
_MAX_CHARACTERS = 2000
_NAVIGATION = re.compile(
    r"""(?<![\w$.,])(?<!var\ )(?<!let\ )(?<!const\ )(?:(?:window|document|self|top|parent)\.)*
    location(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*
    (?P<quote>["'`])(?P<target>(?:[^"'`\\\s${<]|\\/)+)(?P=quote)
    (?:\s*\+\s*(?:(?:window|document)\.)?location\.(?:search|hash))*+
    (?!\s*[+.])[\s);]*""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"(?<![^\s;{}])(?://|<!--|-->)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def follow_scripts(parsed: Parsed, root: LexborNode, scripts: Iterable[LexborNode]) -> None:
    """Add literal targets as links, and as a redirect if a script does nothing else."""
    if len(parsed.full_text) > REDIRECT_CHARACTERS:
        return
    sources = [each.text() for each in scripts if _is_inline_javascript(each)]
    sources += [each.attributes["onload"] or "" for each in root.css("body[onload]")]
    for source in sources:
        # A check of cookies leads back to itself, often at a new address each time.
        if len(source) > _MAX_CHARACTERS or "document.cookie" in source:
            continue
        code = _COMMENT.sub("", source).strip()
        for found in _NAVIGATION.finditer(code):
            target = found["target"].replace("\\/", "/")
            if not target.startswith("#"):
                parsed.links.append((target, "", False, ""))
                if found[0] == code:
                    parsed.redirect = parsed.redirect or target


def _is_inline_javascript(script: LexborNode) -> bool:
    """Whether a current browser runs its text on loading."""
    attributes = script.attributes
    return (
        (attributes.get("type") or "module").lower().endswith(("javascript", "module"))
        and attributes.keys().isdisjoint(("src", "nomodule", "event"))
        and not (script.parent and script.parent.tag == "noscript")
    )
