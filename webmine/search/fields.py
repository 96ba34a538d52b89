"""The search fields that users add."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from webmine.errors import UsageError, WebmineError
from webmine.models import Page
from webmine.settings.search import built_in_fields
from webmine.utils.plugins import load_plugin
from webmine.utils.text import encodable

MAX_VALUES = 1000
MAX_VALUE_CHARACTERS = 10_000

_NAME = re.compile(r"[^\W\d][\w-]{0,49}")


class OwnFields:
    """The user's search fields (WEBMINE_FIELDS), and how each is read from a page."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = {name.strip().lower(): source for name, source in sources.items()}
        self._readers = {name: _reader(name, source) for name, source in self.sources.items()}
        self.need_whole_page = not all(
            source.lower().startswith(("meta:", "field:")) for source in self.sources.values()
        )

    def values(self, page: Page) -> dict[str, list[str]]:
        found = {}
        for name, read in self._readers.items():
            try:
                values = _as_texts(read(page))
            except Exception as error:
                raise WebmineError(
                    f"The field {name!r} failed on {page.url} ({error!r}): "
                    f"fix {self.sources[name]}, then run `webmine index`."
                ) from error
            if values:
                found[name] = values
        return found


def _reader(name: str, source: str) -> Callable[[Page], Any]:
    if name in built_in_fields or not _NAME.fullmatch(name):
        raise UsageError(
            f"WEBMINE_FIELDS cannot have a field {name!r}: choose a name of letters, digits, "
            f"'-' and '_', other than {', '.join(sorted(built_in_fields))}."
        )
    kind, _, key = (part.strip() for part in source.partition(":"))
    if kind.lower() == "meta":
        return lambda page: page.meta.get(key.lower())
    if kind.lower() == "field":
        return lambda page: page.fields.get(key)
    function: Callable[[Page], Any] = load_plugin(source, "WEBMINE_FIELDS")
    if not callable(function):
        raise UsageError(f"WEBMINE_FIELDS names {source!r}: give a function, or meta:TAG.")
    return function


def _as_texts(value: Any) -> list[str]:
    several = hasattr(value, "__iter__") and not isinstance(value, str | bytes)
    texts = (str(each).strip() for each in (value if several else [value]) if each is not None)
    return [encodable(text[:MAX_VALUE_CHARACTERS]) for text in texts if text][:MAX_VALUES]
