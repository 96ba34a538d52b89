"""Scrapy's ``headers_received`` and ``bytes_received`` signals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydispatch.dispatcher import getAllReceivers
from scrapy import signals
from scrapy.exceptions import StopDownload

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.http import Headers, Response


class DownloadSignals:
    """The signals of one download, whose receivers may stop it."""

    def __init__(self, crawler: Crawler, request: Request) -> None:
        self._crawler = crawler
        self._request = request
        self.stop: StopDownload | None = None

    @classmethod
    def if_wanted(cls, crawler: Crawler | None, request: Request) -> DownloadSignals | None:
        """Return None where nothing listens, since even an unheard signal takes time to send."""
        for signal in (signals.headers_received, signals.bytes_received):
            if crawler and any(True for _ in getAllReceivers(crawler, signal)):
                return cls(crawler, request)
        return None

    def headers_received(self, headers: Headers, length: int | None) -> None:
        self._send(signals.headers_received, headers=headers, body_length=length)

    def bytes_received(self, data: bytes) -> None:
        self._send(signals.bytes_received, data=data)

    def finish(self, response: Response) -> None:
        """Flag a response that was stopped, and raise StopDownload if its receiver asked so."""
        if self.stop:
            response.flags.append("download_stopped")
            if self.stop.fail:
                self.stop.response = response
                raise self.stop

    def _send(self, signal: object, **arguments: Any) -> None:
        for _, result in self._crawler.signals.send_catch_log(
            signal, request=self._request, spider=self._crawler.spider, **arguments
        ):
            if isinstance(error := getattr(result, "value", None), StopDownload):
                self.stop = error
