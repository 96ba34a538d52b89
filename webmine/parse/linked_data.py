"""The schema.org things that a page describes in JSON-LD."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from selectolax.lexbor import LexborNode

_WORK = re.compile(r"Article|Posting|Report|Recipe|Review|Question|HowTo|Book|Dataset")
_MAX_JSON_CHARACTERS = 500_000
_MAX_THINGS = 100
_MAX_VALUES = 30
# html.unescape raises for a character reference of over 4,300 digits.
_LONGEST_VALUE = 4000


class LinkedData:
    """The top-level things of a page's scripts. Its *works* are those that may be the page."""

    def __init__(self, scripts: Iterable[LexborNode]) -> None:
        self._things = list(islice(chain.from_iterable(map(_things_in, scripts)), _MAX_THINGS))
        self.kinds = [str(thing.get("@type")) for thing in self._things]
        kinds = list(zip(self.kinds, self._things, strict=True))
        self.works = [thing for kind, thing in kinds if _WORK.search(kind)]
        self.works += [thing for kind, thing in kinds if "Page" in kind or "Product" in kind]
        self.sites = [thing for kind, thing in kinds if kind == "WebSite"]

    def stated(self, key: str) -> Iterator[str]:
        return (text for work in self.works for text in self.texts(work.get(key)))

    def texts(self, value: Any) -> Iterator[str]:
        """Yield a JSON-LD value as text. It may be a list, a thing, or a reference to one."""
        for each in value[:_MAX_VALUES] if isinstance(value, list) else [value]:
            if isinstance(each, dict):
                same = (t for t in self._things if "@id" in t and t["@id"] == each.get("@id"))
                names = [thing["name"] for thing in (each, *same) if thing.get("name")]
                each = names[0] if names else each.get("@value") or each.get("url")
            if isinstance(each, str) and (text := html.unescape(each[:_LONGEST_VALUE]).strip()):
                yield text


def _things_in(node: LexborNode) -> list[dict[str, Any]]:
    if "ld+json" not in (node.attributes.get("type") or ""):
        return []
    text = node.text().strip().removeprefix("//<![CDATA[").removesuffix("//]]>")
    try:
        values = [json.loads(text[:_MAX_JSON_CHARACTERS], strict=False)]
    except (ValueError, RecursionError):
        return []
    things = []
    for value in values:
        if isinstance(value, list):
            values += value[:_MAX_THINGS]
        elif isinstance(value, dict):
            things.append(value)
            values += [value[key] for key in ("@graph", "mainEntity") if key in value]
    return things
