"""Nutch's commands, from 0.7 to 2.x, each translated onto the library."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches

from webmine.cli.nutch import mining, reading, rounds  # noqa: F401  They register their commands.
from webmine.cli.nutch.calls import COMMANDS, Call
from webmine.cli.output import echo
from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.nutch.arguments import Arguments, split_properties

_ELSEWHERE = {
    "parsechecker": "`webmine crawl URL --depth 0`, then `webmine readseg --get URL`",
    "indexchecker": "`webmine crawl URL --depth 0`, then `webmine export pages --fields all`",
    "robotsparser": "`webmine check-url URL --robots FILE`",
    "freegen": "`webmine crawl SEEDS --depth 0`",
    "sitemap": "`webmine crawl SITEMAP`; a crawl also reads the sitemaps in robots.txt",
    "warc": "`webmine export warc`",
    "dump": "`webmine export pages` or `webmine export warc`",
    "nodedumper": "`webmine rank --top N`",
    "server": "`webmine serve`",
    **dict.fromkeys(("mergedb", "mergelinkdb"), "`webmine search` on several crawls at once"),
    **dict.fromkeys(
        ("domainstats", "protocolstats", "crawlcomplete", "readhostdb", "updatehostdb"),
        "`webmine readdb --by-host` or `webmine report`",
    ),
}


def run(config: Config, typed: Sequence[str], name: str | None = None) -> None:
    """*name* is the crawl that a new folder is to stand for, if the user gave one."""
    words, properties = split_properties(typed)
    if not words:
        for usage in dict.fromkeys(each.usage for each in COMMANDS.values()):
            echo(f"webmine nutch {usage}")
        return
    # A tool may be called by its Java class.
    verb = words[0].rpartition(".")[2].lower()
    if verb in _ELSEWHERE:
        raise UsageError(f"Nutch's {verb} has no direct translation: use {_ELSEWHERE[verb]}.")
    if verb not in COMMANDS:
        nearest = get_close_matches(verb, COMMANDS, n=1)
        advice = f"did you mean {nearest[0]}?" if nearest else "`webmine nutch` lists them."
        raise UsageError(f"There is no Nutch command {words[0]!r}: {advice}")
    command = COMMANDS[verb]
    if {"-h", "-help"} & {*words}:
        echo(f"Usage: webmine nutch {command.usage}")
        return
    arguments = Arguments(words[1:], command.usage, f"{command.extra} -crawlId ID")
    call = Call(config, arguments, properties, name)
    try:
        command.run(call)
    except WebmineError as error:
        error.args = (call.on_this_crawl(str(error)),)
        raise
