"""Parsing and rendering"""

from typing import Literal

# Parsers of your own: a media type, or a pattern such as "image/*", to a function's import path.
# An empty path turns the type off.
WEBMINE_PARSERS: dict[str, str] = {}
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
# Follow files and folders whose names start with a dot, in file trees and on FTP servers.
WEBMINE_LIST_HIDDEN: bool = False
