"""Runs pages' scripts in Chromium. A crawl that does not render imports nothing but this file."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapy.settings import Settings


class RenderAddon:
    """The Scrapy add-on that installs the rendering download handler if rendering is on."""

    def update_settings(self, settings: Settings) -> None:
        use_rendering(settings)


def use_rendering(settings: Settings) -> None:
    if settings.get("WEBMINE_RENDER", "never") != "never":
        from webmine.rendering.chromium import find_chromium

        find_chromium(settings)
        handlers = dict.fromkeys(("http", "https"), f"{__name__}.handler.RenderingHandler")
        settings["DOWNLOAD_HANDLERS_BASE"].update(handlers, "cmdline")
