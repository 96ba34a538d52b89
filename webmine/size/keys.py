"""Decides when two engines' URLs are the same page."""

from __future__ import annotations

import re
from urllib.parse import parse_qs, urlsplit

from webmine.config import Config
from webmine.urls.normalize import SCHEMES, normal_form, resolve
from webmine.urls.rules import UrlRules

_BARE = re.compile(r"[\w-]+(\.[\w-]+)*\.[^\W\d_]{2,}(:\d+)?([/?#].*)?")
_INDEX_FILE = re.compile(r"/(index|default)\.(s?html?|php|aspx?)$", re.IGNORECASE)
# A link copied from a result page often leads through the engine's click counter.
_CLICK_COUNTER = re.compile(r"https?://(www\.)?(google\.[a-z.]+/url|duckduckgo\.com/l/)\?")


def as_url(text: str) -> str | None:
    """Return the URL that a cell or a line holds, if it holds one. "http://" may be missing."""
    text = text.strip().strip("<>\"'“”‘’").strip()
    if not text.lower().startswith(SCHEMES):
        if not _BARE.fullmatch(text):
            return None
        text = f"http://{text}"
    try:
        url = resolve(text)
        if _CLICK_COUNTER.match(url):
            query = parse_qs(urlsplit(url).query)
            targets = [each for name in ("url", "q", "uddg") for each in query.get(name, [])]
            url = next((resolve(each) for each in targets if each.startswith(SCHEMES)), url)
    except ValueError:
        return None
    return url


class PageKeys:
    """The crawler's canonical form. Unless *exact*, it also folds what engines spell each their
    own way: the scheme, "www.", a final slash and an index file's name.
    """

    def __init__(self, config: Config, exact: bool = False) -> None:
        self._rules = UrlRules(config)
        self._exact = exact

    def __call__(self, url: str) -> str:
        key = normal_form(self._rules.normalize(url))
        if self._exact:
            return key
        place, mark, query = key.partition("://")[2].removeprefix("www.").partition("?")
        return _INDEX_FILE.sub("", place).rstrip("/") + mark + query
