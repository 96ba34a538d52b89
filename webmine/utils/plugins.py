"""Loads the functions and classes that settings name."""

from __future__ import annotations

import os
import pkgutil
import re
import sys
from pathlib import Path
from typing import Any

from webmine.errors import UsageError

_TOP_NAME = re.compile(r"(?<![\w./-])([^\W\d]\w*)(?:\.\w+)*[.:][^\W\d]\w*")


def allow_local_modules(text: str) -> None:
    """Import from the working directory too, if an import path in *text* names a module there.

    Otherwise it stays off the path: it may be a shared folder that is being crawled.
    """
    names = set(_TOP_NAME.findall(text))
    is_named = any(os.path.exists(name + end) for name in names for end in (".py", "/"))  # noqa: PTH110
    if is_named and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def load_plugin(path: str, setting: str) -> Any:
    allow_local_modules(path)
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UsageError(
            f"{setting} names {path!r}, which cannot be loaded ({error}): "
            "give module.name, with the module in this folder or on PYTHONPATH."
        ) from None
