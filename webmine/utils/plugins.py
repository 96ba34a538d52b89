"""Loads the functions and classes that settings name."""

from __future__ import annotations

import pkgutil
import sys
from pathlib import Path
from typing import Any

from webmine.errors import UsageError


def allow_local_modules() -> None:
    """Let settings name a module in the working directory, as in a Scrapy project."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def load_plugin(path: str, setting: str) -> Any:
    allow_local_modules()
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UsageError(
            f"{setting} names {path!r}, which cannot be loaded ({error}): "
            "give module.name, with the module in this folder or on PYTHONPATH."
        ) from None
