"""Finds the Chromium executable."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

from webmine.errors import UsageError
from webmine.utils.files import user_path

# The headless shell renders a page with under half of the full browser's work.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)
_IN_PLAYWRIGHT = (
    "chromium*/*/chrome-headless-shell",
    "chromium*/*/headless_shell",
    "chromium*/*/chrome",
)


def find_chromium(settings: Mapping[str, Any]) -> str:
    if named := settings["WEBMINE_CHROMIUM"]:
        if program := shutil.which(user_path(named)):
            return str(program)
        raise UsageError(
            f"WEBMINE_CHROMIUM names {named}, which is no program: correct or unset it."
        )
    for name in _NAMES:
        if on_path := shutil.which(name):
            return on_path
    folder = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or platformdirs.user_cache_dir(
        "ms-playwright"
    )
    for pattern in _IN_PLAYWRIGHT:
        if installed := sorted(Path(folder).glob(pattern)):
            return str(installed[-1])
    raise UsageError(
        "Rendering needs Chromium, and none was found: install your system's chromium package, "
        f"run `{sys.executable} -m playwright install chromium`, or set WEBMINE_CHROMIUM."
    )
