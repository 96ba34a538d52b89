"""What a crawl remembers of its login: that there was one, and the file that holds it."""

from __future__ import annotations

from webmine.config import Config, read_profile
from webmine.errors import UsageError
from webmine.store.database import CrawlDb
from webmine.store.metadata import (
    form_login,
    mark_behind_login,
    saved_settings,
    set_form_login,
)
from webmine.urls.actions import has_credentials
from webmine.utils.files import user_path

_LOGIN, _COOKIES = "WEBMINE_LOGIN", "WEBMINE_COOKIES_FILE"


def remember_login(db: CrawlDb, config: Config) -> None:
    if has_credentials(config):
        mark_behind_login(db)


def save_login(db: CrawlDb, config: Config) -> None:
    """Note where later runs find the form login, if this run was given one."""
    if _LOGIN not in config.chosen:
        return
    profile = None
    for path in filter(None, (config["WEBMINE_CONFIG"], form_login(db).profile)):
        if not profile and _login_in(path) == config[_LOGIN]:
            profile = str(user_path(path).absolute())
    set_form_login(db, bool(config[_LOGIN]), profile)


def with_saved_login(db: CrawlDb, config: Config) -> Config:
    """Give a run the login of the runs before it, so that it never crawls as a guest unasked."""
    if _COOKIES not in config.chosen and (cookies := saved_settings(db).get(_COOKIES)):
        config = config.replace(**{_COOKIES: cookies})
    used, profile = form_login(db)
    if _LOGIN in config.chosen or not used:
        return config
    if not (profile and (login := _login_in(profile))):
        raise UsageError(
            f"Crawl {db.name!r} was made behind a login, which is not stored: give its profile "
            "with --config, or crawl as a guest with -s 'LOGIN={}'."
        )
    return config.replace(**{_LOGIN: login})


def _login_in(profile: str) -> object:
    path = user_path(profile)
    return read_profile(path).get(_LOGIN) if path.is_file() else None
