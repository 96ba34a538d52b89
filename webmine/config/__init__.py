"""Settings from all their sources, checked and typed.

Scrapy is imported only to check a name that is not ours, so commands that do not crawl start fast.
"""

from __future__ import annotations

import json
import math
import os
import re
import reprlib
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from types import ModuleType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from webmine import settings
from webmine.config.log import warn_once
from webmine.errors import UsageError
from webmine.utils.files import read_text, user_path

_PREFIX = "WEBMINE_"
_FLAG_NAMES = {"DELAY": "DOWNLOAD_DELAY", "DEPTH": "WEBMINE_MAX_DEPTH", "NAME": "WEBMINE_CRAWL"}
PATH_SUFFIXES = ("_FILE", "_FILES", "_HOME", "_CONF")
_PATTERN_LISTS = ("WEBMINE_INCLUDE", "WEBMINE_EXCLUDE")
_MORE_FETCH_SETTINGS = (
    *("DOWNLOAD_BIND_ADDRESS", "HTTPAUTH_USER", "HTTPAUTH_PASS", "HTTPAUTH_DOMAIN"),
    *("FTP_USER", "FTP_PASSWORD", "DOWNLOAD_FAIL_ON_DATALOSS", "WEBMINE_LIST_HIDDEN"),
)
# What MongoDB can store, and seconds that still end before the year 9999.
_LARGEST = {int: 2**63 - 1, float: 10**11}
_SHORT = reprlib.Repr()
_SHORT.maxstring = 80
_TRUTH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)
_EXPECTED: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
    str: "text",
    list: "a list",
    dict: "a table (on the command line, a JSON object)",
}

DEFAULTS: dict[str, Any] = {key: value for key, value in vars(settings).items() if key.isupper()}
TOPICS = [module for module in vars(settings).values() if isinstance(module, ModuleType)]
_TYPES: dict[str, Any] = {
    key: kind for topic in TOPICS for key, kind in topic.__annotations__.items()
}


class _TooLargeError(Exception):
    """A number over the largest of its type, which is the message."""


class Config(Mapping[str, Any]):
    """The settings: the defaults, overlaid with what the user chose."""

    def __init__(self, chosen: Mapping[str, Any] | None = None) -> None:
        self.chosen = _checked(chosen or {})
        self._values = DEFAULTS | self.chosen

    @classmethod
    def load(cls, overrides: Mapping[str, Any] | None = None) -> Config:
        """Combine *overrides*, the environment, the profile and Nutch's files, strongest first."""
        chosen = _from_environment() | _checked(overrides or {})
        profile = read_profile(Path(path)) if (path := chosen.get("WEBMINE_CONFIG")) else {}
        stated, given = (each.get("WEBMINE_EXCLUDE", []) for each in (profile, chosen))
        if given and not set(stated) <= set(given):
            warn_once(f"The exclusions that you give replace those of {path}.")
        return cls(_over_nutch_conf(profile | chosen))

    def replace(self, **values: Any) -> Config:
        return Config(self.chosen | values)

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def fetch_config(values: Mapping[str, Any]) -> Config:
    """Return the download settings among Scrapy's, where they may be text, or missing."""
    if isinstance(values, Config):
        return values
    names = (*settings.fetch.__annotations__, *_MORE_FETCH_SETTINGS)
    # With an ordinary spider, the default headers may hold anything that Scrapy accepts.
    config = Config({k: values[k] for k in names if k in values and k != "DEFAULT_REQUEST_HEADERS"})
    config._values["DEFAULT_REQUEST_HEADERS"] = values["DEFAULT_REQUEST_HEADERS"]
    return config


def _from_environment() -> dict[str, Any]:
    # Other programs' variables may share the prefix: only a near miss is taken for a typo.
    return _checked(
        {
            name: value
            for name, value in os.environ.items()
            if name.startswith(_PREFIX)
            and value
            and (_full_name(name) or get_close_matches(name, DEFAULTS, cutoff=0.9))
        }
    )


def read_profile(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        values = _checked(tomllib.loads(text))
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply: no setting has over two levels.") from None
    except ValueError as error:
        hint = " The file has non-breaking spaces, which TOML allows only in strings."
        raise UsageError(
            f"{path} is not valid TOML ({error}): fix that line." + hint * ("\xa0" in text)
        ) from None
    for key, value in values.items():
        if value and key.startswith(_PREFIX) and key.endswith(PATH_SUFFIXES):
            names = value if isinstance(value, list) else [value]
            beside = [str(path.parent / user_path(name)) for name in names]
            values[key] = beside if isinstance(value, list) else beside[0]
    return values


def _over_nutch_conf(chosen: dict[str, Any]) -> dict[str, Any]:
    if not (chosen.get("WEBMINE_NUTCH_CONF") or chosen.get("WEBMINE_NUTCH_PROPERTIES")):
        return chosen
    from webmine.config.nutch import with_conf

    return with_conf(chosen)


def _checked(values: Mapping[str, Any]) -> dict[str, Any]:
    checked = {}
    for name, value in values.items():
        key = _full_name(name) or (name if _is_users_own(name) else None)
        if key is None:
            raise UsageError(f"There is no setting {name!r}: {_suggestion(name)}")
        try:
            if key in _PATTERN_LISTS and isinstance(value, str) and not _is_json_list(value):
                value = [value] if value else []  # A comma may be part of the pattern.
            checked[key] = _convert(value, _TYPES[key]) if key in _TYPES else value
        except _TooLargeError as largest:
            raise UsageError(f"{key} is too large: the most is {largest}.") from None
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
            # A table may hold passwords, which no message repeats.
            got = "" if get_origin(_TYPES[key]) is dict else f", not {_SHORT.repr(value)}"
            raise UsageError(f"{key} must be {_expected(_TYPES[key])}{got}.") from None
    return checked


def _short_name(name: str) -> str:
    return name.strip().upper().replace("-", "_").removeprefix(_PREFIX)


def _full_name(name: str) -> str | None:
    """A name may be in any case, without the prefix, or spelled as its flag."""
    short = _short_name(name)
    for key in (_FLAG_NAMES.get(short), _PREFIX + short, short):
        if key in DEFAULTS:
            return key
    return short if short.startswith("PLAYWRIGHT_") or short in _scrapy_names() else None


def is_setting(name: str) -> bool:
    return _full_name(name) is not None


def _is_users_own(name: str) -> bool:
    """A setting for a user's component is in upper case, and is no near miss of a known one."""
    if not re.fullmatch(r"[A-Z][A-Z0-9_]*", name) or name.startswith(_PREFIX):
        return False
    known = [_short_name(key) for key in (*_scrapy_names(), *DEFAULTS, *_FLAG_NAMES)]
    return not get_close_matches(name, known, cutoff=0.9)


def _suggestion(name: str) -> str:
    known = {_short_name(key): key for key in (*_scrapy_names(), *DEFAULTS)} | _FLAG_NAMES
    nearest = get_close_matches(_short_name(name), known, n=1)
    return f"did you mean {known[nearest[0]]}?" if nearest else "docs/settings.md lists them."


@cache
def _scrapy_names() -> frozenset[str]:
    from scrapy.settings import default_settings

    return frozenset(name for name in dir(default_settings) if name.isupper())


def _convert(value: Any, kind: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind is Any:
        return value
    if origin in (Union, UnionType):
        return None if value is None or value == "" else _convert(value, arguments[0])
    if origin is Literal:
        return {choice: choice for choice in arguments}[str(value).strip().lower()]
    if origin is list:
        return [_convert(item, arguments[0]) for item in _as_list(value)]
    if origin is dict:
        table = dict(json.loads(value) if isinstance(value, str) else value)
        return {key: _convert(item, arguments[1]) for key, item in table.items()}
    if kind is bool:
        return _TRUTH[str(value).strip().lower()]
    if kind is str:
        if isinstance(value, list | dict):
            raise TypeError(value)
        return str(value).strip()
    number = kind(str(int(value) if isinstance(value, float) and value.is_integer() else value))
    if number < 0 or not math.isfinite(number):
        raise ValueError(value)
    if number > _LARGEST[kind]:
        raise _TooLargeError(f"{_LARGEST[kind]:,}")
    return number


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return list(value)
    if value.lstrip().startswith('["') or _is_json_list(value):
        return list(json.loads(value))
    return [item for item in value.split(",") if item.strip()]


def _is_json_list(text: str) -> bool:
    """A pattern such as [0-9] or [1] is none."""
    try:
        items = json.loads(text)
    except ValueError:
        return text.startswith('["') and text.rstrip().endswith('"]')
    return isinstance(items, list) and all(isinstance(item, str) for item in items)


def _expected(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(arguments)
    if origin is list and get_origin(arguments[0]) is Literal:
        return "a list of any of " + ", ".join(get_args(arguments[0]))
    if origin in (Union, UnionType):
        return _expected(arguments[0])
    return _EXPECTED[origin or kind]
