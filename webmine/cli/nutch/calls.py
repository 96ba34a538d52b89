"""One Nutch command line: its arguments, its settings and the crawl that it means."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from webmine.cli.output import naming_crawl
from webmine.config import Config
from webmine.config.nutch import has_nutch_files, without_conf
from webmine.config.nutch_folder import ConfFolder
from webmine.crawl.saved_settings import with_saved_settings
from webmine.nutch import paths
from webmine.nutch.arguments import Arguments
from webmine.store.database import CrawlDb, open_database

_SCOPING_FILTERS = ("urlfilter.regex", "urlfilter.domain", "urlfilter.prefix")


class Call:
    """One Nutch command line, with its settings and the crawl that it means."""

    def __init__(
        self, config: Config, arguments: Arguments, properties: dict[str, str], name: str | None
    ) -> None:
        self.arguments = arguments
        self.name = name
        self._own = without_conf(config.chosen)
        self._folder = config["WEBMINE_NUTCH_CONF"] or _conf_folder()
        self._properties = config["WEBMINE_NUTCH_PROPERTIES"] | properties
        self.configure()

    def configure(self, weak_properties: dict[str, str] | None = None) -> None:
        """Work out the settings. The user's own properties beat *weak_properties*."""
        given = ConfFolder(self._folder, self._properties).properties
        weak = {key: value for key, value in (weak_properties or {}).items() if key not in given}
        sources = {"NUTCH_CONF": self._folder, "NUTCH_PROPERTIES": weak | self._properties}
        # An empty source would hide the one that the crawl remembers.
        config = Config.load(self._own | {key: value for key, value in sources.items() if value})
        self.conf = ConfFolder.of(config)
        crawl_id = self.arguments.text("-crawlId") or self.conf.value("storage.crawl.id")
        # Only self.config gets the flags and the crawl's saved settings.
        self.config = self.given = Config(self._rules_alone() | config.chosen)
        self.override(WEBMINE_CRAWL=crawl_id or None)

    def _rules_alone(self) -> dict[str, Any]:
        """Where Nutch's filters say what to crawl, webmine's own defaults stand back."""
        alone: dict[str, Any] = {}
        if any(map(self.conf.has_rules, _SCOPING_FILTERS)):
            alone["WEBMINE_SCOPE"] = "any"
        if self.conf.rules("urlfilter.regex"):
            alone["WEBMINE_STOCK_RULES"] = False
            alone["WEBMINE_URL_NORMALIZERS"] = ["webmine.urls.builtin_rules.drop_session_ids"]
        return alone

    def override(self, **flags: Any) -> None:
        """Apply the flags that were given."""
        self.config = self.config.replace(**{k: v for k, v in flags.items() if v is not None})

    def open(self, folders: Sequence[str | Path]) -> CrawlDb:
        """Open the crawl of these folders or, as in Nutch 2 where there are none, the named one."""
        db = paths.open_crawl(self.config, folders) if folders else open_database(self.config)
        self.config = with_saved_settings(db, self.config).replace(WEBMINE_CRAWL=db.name)
        self.conf = ConfFolder.of(self.config)
        return db

    def on_this_crawl(self, message: str) -> str:
        return naming_crawl(message, self.config["WEBMINE_CRAWL"])

    def segment_arguments(self, skip: int) -> list[str]:
        """Return the segments after *skip* other arguments, and those under ``-dir``."""
        named = self.arguments.paths(skip, float("inf"))[skip:] + self.arguments.values("-dir")
        if not named:
            raise self.arguments.error("No segment is named")
        return named


class NutchCommand(NamedTuple):
    """A Nutch command: its usage line and the function that runs it."""

    usage: str
    extra: str
    run: Callable[[Call], None]


COMMANDS: dict[str, NutchCommand] = {}


def command(
    usage: str, extra: str = "", aliases: Sequence[str] = ()
) -> Callable[[Callable[[Call], None]], Callable[[Call], None]]:
    """Register a command. *extra* has the flags that the usage line leaves out."""

    def register(run: Callable[[Call], None]) -> Callable[[Call], None]:
        COMMANDS.update(
            dict.fromkeys((usage.split()[0], *aliases), NutchCommand(usage, extra, run))
        )
        return run

    return register


def _conf_folder() -> str | None:
    named, home = os.environ.get("NUTCH_CONF_DIR"), os.environ.get("NUTCH_HOME")
    homes = [Path(home) / "conf", Path(home) / "runtime/local/conf"] if home else []
    return named or next((str(p) for p in (Path("conf"), *homes) if has_nutch_files(p)), None)
