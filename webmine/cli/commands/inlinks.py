"""``webmine invertlinks`` and ``inlinks``"""

from __future__ import annotations

import click

from webmine.cli.app import app, json_option, repeatable, with_config
from webmine.cli.output import note, print_json, print_table
from webmine.config import Config
from webmine.utils.terminal import counted

_COUNT = click.IntRange(0, 2**31 - 1)


@app.command()
@with_config
@repeatable
def invertlinks(config: Config) -> None:
    """Rebuild every URL's in-links and anchor texts. A crawl that indexes does this too.

    \b
    Example:
      webmine invertlinks
    """
    from webmine.graph import invert_links
    from webmine.store.database import open_database

    inversion = invert_links(open_database(config), config)
    note(f"Stored {counted(inversion.links, 'in-link')} for {counted(inversion.targets, 'URL')}.")


@app.command()
@click.argument("url")
@click.option("--limit", type=_COUNT, default=100, help="0 for all. [default: 100]")
@click.option("--offset", type=_COUNT, default=0, help="Skip this many first.")
@json_option
@with_config
def inlinks(config: Config, url: str, limit: int, offset: int, as_json: bool) -> None:
    """List the pages that link to URL, with their anchor texts.

    \b
    Example:
      webmine inlinks https://example.org/ --limit 10
    """
    from webmine.graph import links_to
    from webmine.store.database import open_database

    found = links_to(open_database(config), config, url, limit=limit, offset=offset)
    if as_json:
        print_json(
            {
                "url": found.url,
                "total": found.total,
                "anchors": [{"text": text, "count": count} for text, count in found.anchors],
                "inlinks": [link._asdict() for link in found.links],
            }
        )
    elif found.links:
        rows = ((link.url, link.nofollow, " | ".join(link.anchors)) for link in found.links)
        print_table(("from", "nofollow", "anchor"), rows)
    if not found.total:
        note(f"No stored page links to {found.url}.")
    elif len(found.links) < found.total:
        note(f"{len(found.links):,} of {found.total:,} in-links. --limit 0 lists them all.")
    if found.outdated:
        note("The crawl has changed since its links were inverted: run `webmine invertlinks`.")
