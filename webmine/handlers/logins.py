"""The form logins in the settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from webmine.errors import UsageError
from webmine.urls.normalize import origin_of, resolve, without_login

#: The flag of a rendered page whose own site has answered one of its scripts with 401.
UNAUTHORIZED = "unauthorized"

_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)\}", re.ASCII)


@dataclass(frozen=True)
class FormLogin:
    """One ``[login."ORIGIN"]`` table. With no fields, it only says where the form is."""

    origin: str
    page: str
    fields: Mapping[str, str] = field(repr=False)

    @property
    def site(self) -> set[str]:
        """The origins whose pages are fetched with the session."""
        return _with_https(self.origin)

    @property
    def trusted(self) -> set[str]:
        """The origins that may be sent the fields and the session's cookies."""
        return self.site | _with_https(origin_of(self.page))

    def values(self) -> dict[str, str]:
        """Return the fields, with variables read from the environment."""
        return {name: self._value(name, text) for name, text in self.fields.items()}

    def _value(self, name: str, text: str) -> str:
        if not (match := _VARIABLE.fullmatch(text)):
            return text[1:] if text.startswith("$$") else text
        variable = match[1] or match[2]
        if value := os.environ.get(variable):
            return value
        # Anything else may be a password that happens to start with a dollar sign.
        shown = f"the variable {variable}" if variable.isupper() else "a variable"
        raise UsageError(
            f"The login to {self.origin} takes {name!r} from {shown}, which is not set: "
            "export it, or write $$ for a value that starts with $."
        )


def form_logins(settings: Mapping[str, Any]) -> list[FormLogin]:
    return [_read(key.strip(), table) for key, table in settings["WEBMINE_LOGIN"].items()]


def check_logins(settings: Mapping[str, Any]) -> None:
    """Refuse, before anything is fetched, a login that cannot work."""
    logins, saved = form_logins(settings), settings["WEBMINE_COOKIES_FILE"]
    if (logins or saved) and not settings["COOKIES_ENABLED"]:
        raise UsageError("A login needs cookies: remove COOKIES_ENABLED=false.")
    for login in logins:
        if not (login.values() or saved):
            raise UsageError(
                f"The login to {login.origin} has no fields: add them, as in "
                'fields = { user = "ann", password = "$WIKI_PASSWORD" }.'
            )


def _read(key: str, written: Mapping[str, Any]) -> FormLogin:
    name = f'[login."{without_login(key)}"]'
    table = {part.strip().lower(): value for part, value in written.items()}
    page, fields = table.pop("page", None), table.pop("fields", {})
    if table or not (page and isinstance(page, str)) or not isinstance(fields, Mapping):
        raise UsageError(
            f"{name} takes `page` (the form's address) and `fields` (a table), and nothing else: "
            "see docs/login.md."
        )
    if any(type(value) not in (str, int) for value in fields.values()):
        raise UsageError(f"{name} has a field that is not text: put each value in quotes.")
    scheme = "http" if page.strip().lower().startswith("http:") else "https"
    try:
        site = resolve(key if "://" in key else f"{scheme}://{key}")
        page = resolve(page, site)
        if "*" in key or not all(each.startswith(("http://", "https://")) for each in (site, page)):
            raise ValueError(key)
    except ValueError:
        raise UsageError(
            f"{name} needs web addresses as its name and its page, as in https://wiki.example.org."
        ) from None
    if site.startswith("https:") and not page.startswith("https:"):
        raise UsageError(f"{name} would send its password unencrypted: give `page` with https.")
    return FormLogin(origin_of(site), page, {part: str(value) for part, value in fields.items()})


def _with_https(origin: str) -> set[str]:
    return {origin, origin.replace("http://", "https://", 1)}
