"""The Meilisearch servers: their addresses, clients and errors."""

from __future__ import annotations

import ssl
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import certifi

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.servers import meili_servers
from webmine.store.database import CrawlDb

if TYPE_CHECKING:
    from webmine.search.meili_client import MeiliClient


class MeiliError(WebmineError):
    """Meilisearch refused or failed some work. *status* is the HTTP status, if there was one."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class MeiliDownError(MeiliError):
    """A Meilisearch server does not answer."""


def index_name(db: CrawlDb) -> str:
    return f"webmine_{db.name}"


def meili_clients(config: Config, timeout: int = 120) -> list[MeiliClient]:
    """Return a client for each server, and start the local one if need be."""
    # The client takes a fifth of a second to import, which a search should not wait for.
    from webmine.search.meili_client import MeiliClient

    check_addresses(config)
    try:
        return [MeiliClient(server, config, timeout) for server in meili_servers(config)]
    except WebmineError as error:
        raise MeiliError(str(error)) from error


def check_addresses(config: Config) -> None:
    for address in config["WEBMINE_MEILI_URL"]:
        with suppress(ValueError):
            url = urlsplit(address)
            if url.scheme in ("http", "https") and url.hostname and url.port != 0:
                continue
        raise UsageError("WEBMINE_MEILI_URL is no address: write http://HOST:PORT.")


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
