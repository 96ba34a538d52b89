"""``webmine serve``"""

from __future__ import annotations

from webmine.cli.app import app, setting_option, with_config
from webmine.config import Config


@app.command()
@setting_option(
    "--port", "WEBMINE_SERVE_PORT", metavar="N", help="[default: the first free one from 8080]"
)
@setting_option(
    "--host",
    "WEBMINE_SERVE_HOST",
    metavar="ADDRESS",
    help="0.0.0.0 opens the site to the network. [default: 127.0.0.1]",
)
@setting_option(
    "--processes", "WEBMINE_SERVE_PROCESSES", metavar="N", help="Server processes. [default: 1]"
)
@setting_option("--title", "WEBMINE_SITE_TITLE", metavar="TEXT", help="The name on the page.")
@with_config
def serve(config: Config) -> None:
    """Serve the search page, the JSON API, OpenSearch, the status page and the report.

    --name takes several crawls, separated by commas, and searches them as one.

    \b
    Example:
      webmine serve --port 8080
      webmine serve --name main,library --title "Campus search" --host 0.0.0.0 --processes 4
    """
    from webmine import web

    web.serve(config)
