"""Runs pages' scripts in Chromium. A crawl that does not render imports nothing but this file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.exceptions import NotConfigured

if TYPE_CHECKING:
    from scrapy.settings import Settings


class RenderAddon:
    """The Scrapy add-on that installs the rendering download handler if rendering is on."""

    def update_settings(self, settings: Settings) -> None:
        if settings["WEBMINE_RENDER"] == "never":
            raise NotConfigured
        from webmine.rendering.chromium import find_chromium

        find_chromium(settings)
        for scheme in ("http", "https"):
            settings["DOWNLOAD_HANDLERS_BASE"][scheme] = f"{__name__}.handler.RenderingHandler"
