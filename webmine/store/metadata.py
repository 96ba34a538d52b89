"""The ``meta`` collection: what is recorded about a crawl as a whole."""

from __future__ import annotations

import json
from typing import Any, Literal, NamedTuple

from webmine.config import Config
from webmine.store.database import CrawlDb

#: The settings that say which graph is a crawl's, and how it is ranked.
GRAPH_SETTINGS = (
    "WEBMINE_DAMPING",
    *(f"WEBMINE_GRAPH_{name}" for name in ("INTERNAL", "NOFOLLOW", "UNFETCHED", "FOLD")),
)


class NutchState(NamedTuple):
    """What earlier ``webmine nutch`` commands have done to a crawl."""

    folder: str | None = None
    """The crawldb folder that stands for the crawl."""
    fetcher_parses: bool = False
    """The script is of a Nutch version whose ``fetch`` also parses."""
    old_dumps: bool = False
    """Dump files take the names that old Nutch versions gave them."""
    indexed: bool = False


class SavedLogin(NamedTuple):
    """Whether the crawl uses a form login, and the profile that holds it, if one does."""

    used: bool
    profile: str | None


def first_format(db: CrawlDb) -> int:
    """Return the format in which the crawl began, whatever it was upgraded to."""
    return int(db.note("format").get("first_version", 1))


def is_behind_login(db: CrawlDb) -> bool:
    """Tell whether any run has had credentials, so that pages may not be public."""
    return bool(db.note("login").get("credentials"))


def mark_behind_login(db: CrawlDb) -> None:
    db.set_note("login", credentials=True)


def authenticated_origins(db: CrawlDb) -> set[str]:
    """Return the origins to which any run has sent Basic authentication or a token."""
    return set(db.note("login").get("origins", ()))


def add_authenticated_origin(db: CrawlDb, origin: str) -> None:
    db.meta.update_one({"_id": "login"}, {"$addToSet": {"origins": origin}}, upsert=True)


def form_login(db: CrawlDb) -> SavedLogin:
    note = db.note("login")
    return SavedLogin(note.get("form", False), note.get("profile"))


def set_form_login(db: CrawlDb, used: bool, profile: str | None) -> None:
    db.set_note("login", form=used, profile=profile)


def saved_settings(db: CrawlDb) -> dict[str, Any]:
    return dict(json.loads(db.note("settings").get("chosen", "{}")))


def with_saved_graph_options(db: CrawlDb, config: Config) -> Config:
    """Unlike the other saved settings, these need no file of the crawl's first machine."""
    saved = {key: value for key, value in saved_settings(db).items() if key in GRAPH_SETTINGS}
    return Config(saved | config.chosen) if saved else config


def withheld_settings(db: CrawlDb) -> list[str]:
    """Return the names of the last run's settings that were not saved, being secret."""
    return list(db.note("settings").get("withheld", ()))


def set_saved_settings(
    db: CrawlDb, chosen: dict[str, Any], withheld: list[str], max_pages: int | None
) -> None:
    db.set_note("settings", chosen=json.dumps(chosen), withheld=withheld, max_pages=max_pages)


def ranked_state(db: CrawlDb) -> str | None:
    """Return what the pages and the graph's settings were when a run last ranked them."""
    return db.note("finished").get("state")


def set_ranked_state(db: CrawlDb, state: str) -> None:
    db.set_note("finished", state=state)


def nutch_state(db: CrawlDb) -> NutchState:
    note = db.note("nutch")
    return NutchState(**{name: note[name] for name in NutchState._fields if name in note})


def set_nutch_folder(db: CrawlDb, folder: str) -> None:
    db.set_note("nutch", folder=folder)


def set_nutch_flags(db: CrawlDb, *flags: Literal["fetcher_parses", "old_dumps", "indexed"]) -> None:
    db.set_note("nutch", **dict.fromkeys(flags, True))


def is_demo(db: CrawlDb) -> bool:
    """Tell whether ``webmine demo`` made the crawl, and so may replace it."""
    return bool(db.note("demo"))


def mark_as_demo(db: CrawlDb) -> None:
    db.set_note("demo", disposable=True)
