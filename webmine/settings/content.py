"""Parsing and rendering"""

from typing import Literal

# Which HTML pages go through Chromium (`--render`).
WEBMINE_RENDER: Literal["never", "auto", "always"] = "never"
