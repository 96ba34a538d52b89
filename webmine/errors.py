"""Faults that the user can mend. Each message is one line: the cause, then the mend."""


class WebmineError(Exception):
    """The work failed."""

    exit_code = 1


class UsageError(WebmineError):
    """The call, a setting or a file that the user wrote is wrong."""

    exit_code = 2


class FetchError(Exception):
    """A download gave no answer. It ends one visit, never the crawl.

    *reason* is the short name that is stored and counted, such as "timeout". *retry* says that
    another attempt may work; *host_wide*, that the host's other URLs would fare the same.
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
    """A body cannot be read. *reason* is stored and counted, such as "encrypted"."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail
