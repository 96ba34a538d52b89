"""What the clients of search servers need besides: errors and trusted certificates."""

from __future__ import annotations

import ssl

import certifi

from webmine.errors import UsageError, WebmineError


class MeiliError(WebmineError):
    """Meilisearch refused or failed some work. *status* is the HTTP status, if there was one."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class MeiliDownError(MeiliError):
    """A Meilisearch server does not answer."""


def short_cause(message: object) -> str:
    return " ".join(str(message).split())[:200]


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """Trust the public certificate authorities, and those in WEBMINE_CA_FILE."""
    context = ssl.create_default_context(cafile=certifi.where())
    try:
        context.load_verify_locations(ca_file or certifi.where())
    except OSError as error:
        raise UsageError(
            f"WEBMINE_CA_FILE {ca_file} cannot be read ({error.strerror}): name a PEM file."
        ) from None
    return context
