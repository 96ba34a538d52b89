"""Faults that the user can mend. Each message is one line: the cause, then the mend."""


class WebmineError(Exception):
    """The work failed."""

    exit_code = 1


class UsageError(WebmineError):
    """The call, a setting or a file that the user wrote is wrong."""

    exit_code = 2
