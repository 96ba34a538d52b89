"""Where MongoDB and Meilisearch are: the user's own, or local ones started on demand."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webmine.errors import WebmineError
from webmine.utils.files import user_path

if TYPE_CHECKING:
    from webmine.config import Config
    from webmine.servers.local import LocalMeilisearch, LocalMongo


class MeiliServer(NamedTuple):
    """The URL and API key of a Meilisearch server."""

    url: str
    key: str | None


def mongo_uri(config: Config) -> str:
    """Return the user's MongoDB, or start the local one and keep it up while this process lives."""
    return config["WEBMINE_MONGO_URI"] or local_servers(config)[0].use()


def meili_servers(config: Config) -> list[MeiliServer]:
    """Return the user's servers, or start the local one and keep it up while this process lives."""
    if urls := config["WEBMINE_MEILI_URL"]:
        return [MeiliServer(url.rstrip("/"), config["WEBMINE_MEILI_KEY"]) for url in urls]
    server = local_servers(config)[1]
    return [MeiliServer(server.use(), server.key)]


def local_servers(config: Config) -> tuple[LocalMongo, LocalMeilisearch]:
    if os.name != "posix":
        raise WebmineError(
            "webmine runs servers only on Linux and macOS: name your own in WEBMINE_MONGO_URI, "
            "WEBMINE_MEILI_URL and WEBMINE_MEILI_KEY."
        )
    from webmine.servers.local import LocalMeilisearch, LocalMongo

    folder = home(config)
    return LocalMongo(folder, config), LocalMeilisearch(folder, config)


def home(config: Config) -> Path:
    if chosen := config["WEBMINE_HOME"]:
        return user_path(chosen).resolve()
    from platformdirs import user_data_path

    return user_data_path("webmine")
