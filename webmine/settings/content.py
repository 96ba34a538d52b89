"""Parsing and rendering"""

from typing import Literal

# Parsers of your own: a media type, or a pattern such as "image/*", to a function's import path.
# An empty path turns the type off.
WEBMINE_PARSERS: dict[str, str] = {}
# A CSS selector. Where it matches, the main text is that of its elements and nothing else.
WEBMINE_TEXT_ONLY: str = ""
# A CSS selector for elements that are always main text.
WEBMINE_TEXT_KEEP: str = ""
# A CSS selector for elements that are never main text. Their links are still followed.
WEBMINE_TEXT_DROP: str = ""
# The import path of a function from a page's HTML to its main text, such as trafilatura.extract.
WEBMINE_TEXT_EXTRACTOR: str | None = None
# Your own hosts, on which robots meta tags, `X-Robots-Tag` and `rel="nofollow"` are ignored.
WEBMINE_IGNORE_ROBOTS_META: list[str] = []
# Which HTML pages go through Chromium (`--render`).
WEBMINE_RENDER: Literal["never", "auto", "always"] = "never"
# The browser's program. Unset: Chromium or Chrome on PATH, else Playwright's own.
WEBMINE_CHROMIUM: str | None = None
# Seconds that a page may take in the browser. 0: no limit.
WEBMINE_RENDER_TIMEOUT: float = 30.0
# How many pages are open in the browser at once.
WEBMINE_RENDER_PAGES: int = 4
# The browser is replaced after this many pages. 0: never.
WEBMINE_RENDER_RECYCLE: int = 200
# Follow hidden files and folders, such as `.git`, in file trees and on FTP servers.
WEBMINE_LIST_HIDDEN: bool = False
