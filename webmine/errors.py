"""Exceptions. A message for the user is one line: the cause, then the fix."""


class WebmineError(Exception):
    """An expected failure, shown to the user without a traceback."""

    exit_code = 1


class UsageError(WebmineError):
    """An error in a command line, a setting or a file that the user wrote."""

    exit_code = 2


class FetchError(Exception):
    """A download that got no response. It fails one URL, never the crawl.

    *reason* is the short name that is stored and counted, such as "timeout". *retry* says that
    another attempt may work; *host_wide*, that the host's other URLs would fail in the same way.
    """

    def __init__(
        self, reason: str, detail: str = "", *, retry: bool = False, host_wide: bool = False
    ) -> None:
        super().__init__(f"{reason}: {detail}" if detail else reason)
        self.reason = reason
        self.detail = detail
        self.retry = retry
        self.host_wide = host_wide


class ParseError(Exception):
    """An unreadable body. *reason* is stored and counted, such as "encrypted"."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
