"""The flags that shape a crawl. Each sets the setting that it names."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from webmine.cli.app import Command, setting_option

Decorator = Callable[[Command], Command]

_WHOLE: dict[str, Any] = {"type": click.IntRange(0), "metavar": "N"}


def _together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


class _Exclusion(click.types.StringParamType):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value:
            self.fail("an empty pattern matches every URL. For no pattern, give -s EXCLUDE=")
        return value


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


order_options = _together(
    setting_option(
        "--strategy",
        "WEBMINE_STRATEGY",
        metavar="NAME",
        shell_complete=_choice("breadth", "depth", "random", "best", "language").shell_complete,
        help="breadth, depth, random, best or language. [default: breadth; in rounds, best]",
    ),
    setting_option("--language", "WEBMINE_LANGUAGE", metavar="CODE", help="The wanted language."),
    setting_option(
        "--hints", "WEBMINE_HINTS", is_flag=True, help="Also steer by hreflang, URLs and anchors."
    ),
    setting_option(
        "--random-seed", "WEBMINE_RANDOM_SEED", **_WHOLE, help="Make a random crawl repeatable."
    ),
)

bound_options = _together(
    setting_option(
        "--scope",
        "WEBMINE_SCOPE",
        type=_choice("prefix", "host", "domain", "any"),
        help="Stay in a seed's folder, host or domain. [default: host]",
    ),
    setting_option("--max-pages", "WEBMINE_MAX_PAGES", **_WHOLE, help="Stop at N stored pages."),
    setting_option(
        "--max-pages-per-host",
        "WEBMINE_MAX_PAGES_PER_HOST",
        **_WHOLE,
        help="A budget for each host.",
    ),
    setting_option("--depth", "WEBMINE_MAX_DEPTH", **_WHOLE, help="Links to follow from a seed."),
    setting_option(
        "--include", "WEBMINE_INCLUDE", multiple=True, metavar="REGEX", help="Only URLs that match."
    ),
    setting_option(
        "--exclude",
        "WEBMINE_EXCLUDE",
        multiple=True,
        type=_Exclusion(),
        metavar="REGEX",
        help="No URL that matches.",
    ),
)

fetch_options = _together(
    setting_option(
        "--delay",
        "DOWNLOAD_DELAY",
        metavar="SECONDS",
        help="The pause for each host; 0 is for your own servers. [default: 1]",
    ),
    setting_option(
        "--render",
        "WEBMINE_RENDER",
        type=_choice("never", "auto", "always"),
        help="Run pages' scripts in Chromium. [default: never]",
    ),
)

refresh_option = setting_option(
    "--refresh", "WEBMINE_REFRESH", is_flag=True, help="Fetch every page again, due or not."
)
accept_losses_option = setting_option(
    "--accept-losses",
    "WEBMINE_ACCEPT_LOSSES",
    is_flag=True,
    help="Let a site's relaunch remove or replace many stored pages.",
)
no_index_option = setting_option(
    "--no-index", "WEBMINE_INDEX", flag_value=False, help="Leave the search index as it is."
)
