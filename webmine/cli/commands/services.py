"""``webmine services``: the MongoDB and Meilisearch that webmine runs."""

from __future__ import annotations

import re
from typing import Any

from webmine import servers
from webmine.cli.app import app, json_option, with_config
from webmine.cli.output import echo, note, print_json, print_table
from webmine.config import Config


@app.group()
def services() -> None:
    """Show, start or stop the MongoDB and Meilisearch that webmine runs.

    Commands start them when needed, and they stop by themselves after ten idle minutes.

    \b
    Example:
      webmine services status
    """


@services.command()
@json_option
@with_config
def status(config: Config, as_json: bool) -> None:
    """Show where the servers are and whether they run. Starts nothing.

    \b
    Example:
      webmine services status --json
    """
    _print_status(config, as_json)


@services.command()
@json_option
@with_config
def start(config: Config, as_json: bool) -> None:
    """Install the servers if needed, and start them.

    \b
    Example:
      webmine services start -s SERVER_IDLE_SECONDS=86400
    """
    servers.mongo_uri(config)
    if config["WEBMINE_MEILI"]:
        servers.meili_servers(config)
    _print_status(config, as_json)


@services.command()
@with_config
def stop(config: Config) -> None:
    """Stop the servers that webmine runs. Crawls and indexes are kept.

    A command that still runs, such as `webmine serve`, starts them again: stop that first.

    \b
    Example:
      webmine services stop
    """
    stopped = [server.program.title for server in servers.local_servers(config) if server.stop()]
    note(f"Stopped {' and '.join(stopped)}." if stopped else "No server was running.")


@services.command("search-key")
@json_option
@with_config
def search_key(config: Config, as_json: bool) -> None:
    """Show a crawl's index in Meilisearch, its address, and a key that can only search it.

    \b
    Example:
      webmine services search-key --name campus
    """
    from webmine.search.meili import index_name, meili_clients
    from webmine.store.database import open_database

    index = index_name(open_database(config))
    rows = [
        {"url": _without_secrets(client.url), "index": index, "key": client.search_key(index)}
        for client in meili_clients(config)
    ]
    if as_json:
        print_json(rows)
    else:
        for row in rows:
            echo("\n".join(f"{name:6} {value}" for name, value in row.items()))


def _print_status(config: Config, as_json: bool) -> None:
    own = [config["WEBMINE_MONGO_URI"], " ".join(config["WEBMINE_MEILI_URL"])]
    rows = []
    for server, own_address in zip(servers.local_servers(config), own, strict=True):
        row: dict[str, Any] = {"server": server.program.package}
        if own_address:
            row |= {"state": "external", "series": None, "pid": None}
            row |= {"address": _without_secrets(own_address), "folder": None}
        else:
            folder = server.folder
            state = "running" if folder.address else "starting" if folder.server.held else "stopped"
            row |= {"state": state, "series": server.series, "pid": folder.server.pid}
            row |= {"address": folder.address, "folder": str(folder.path)}
        rows.append(row)
    if as_json:
        print_json(rows)
    else:
        # A process id is no quantity, so it gets no thousands separator.
        cells = [(row | {"pid": row["pid"] and str(row["pid"])}).values() for row in rows]
        print_table(list(rows[0]), map(list, cells))


def _without_secrets(addresses: str) -> str:
    return re.sub(r"(?<=//)\S*@|\?\S*", "", addresses)
