"""Loads the functions and classes that settings name."""

from __future__ import annotations

import pkgutil
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from webmine.errors import UsageError

_TOP_NAME = re.compile(r"(?<![\w./-])([\w-]+)(?:\.\w+)*[.:][^\W\d]\w*")


def allow_local_modules(text: str) -> None:
    """Import from the working directory too, if an import path in *text* names a module only there.

    Otherwise it stays off the path: it may be a shared folder that is being crawled.
    """
    for name in set(_TOP_NAME.findall(text)) - sys.modules.keys():
        if PathFinder.find_spec(name, [""]) and not find_spec(name):
            sys.path.append(str(Path.cwd()))


def load_plugin(path: str, setting: str) -> Any:
    allow_local_modules(path)
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UsageError(
            f"{setting} names {path!r}, which cannot be loaded ({error}): "
            "give module.name, with the module in this folder or on PYTHONPATH."
        ) from None
