"""The Meilisearch servers: their addresses and clients."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.search.remote import MeiliError
from webmine.servers import meili_servers
from webmine.store.database import CrawlDb

if TYPE_CHECKING:
    from webmine.search.meili_client import MeiliClient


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
