"""The name by which webmine introduces itself to servers."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from typing import Any


def user_agent(settings: Mapping[str, Any]) -> str:
    """Return USER_AGENT, or else "name/version (description; url; email)"."""
    if settings["USER_AGENT"]:
        return str(settings["USER_AGENT"])
    product = f"{settings['WEBMINE_AGENT_NAME']}/{settings['WEBMINE_AGENT_VERSION'] or _version()}"
    about = (settings[f"WEBMINE_AGENT_{part}"] for part in ("DESCRIPTION", "URL", "EMAIL"))
    comment = "; ".join(filter(None, about))
    return f"{product} ({comment})" if comment else product


def _version() -> str:
    try:
        return version("webmine")
    except PackageNotFoundError:  # Scrapyd's eggs go by another name.
        return "0"
