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

_FIRST_NAMES = re.compile(r"(?<![\w./@-])([\w-]+)[.:]([^\W\d]\w*)")


def allow_local_modules(text: str) -> None:
    """Import from the working directory too, if an import path in *text* names a module only there.

    Otherwise it stays off the path: it may be a shared folder that is being crawled.
    """
    is_named = any(_is_local(*names) for names in _FIRST_NAMES.findall(text))
    if is_named and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)


def _is_local(top: str, second: str) -> bool:
    """Any bare folder passes for a package without an origin: "docs", or "out" in out.jsonl."""
    if top in sys.modules or not (local := PathFinder.find_spec(top, [""])):
        return False
    is_module = local.origin or PathFinder.find_spec(second, [top])
    return bool(is_module) and not getattr(find_spec(top), "origin", None)


def load_plugin(path: str, setting: str) -> Any:
    allow_local_modules(path)
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:
        raise UsageError(
            f"{setting} names {path!r}, which cannot be loaded ({error}): "
            "give module.name, with the module in this folder or on PYTHONPATH."
        ) from None
