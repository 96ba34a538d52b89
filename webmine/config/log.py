"""Warnings about settings."""

import logging
from functools import cache

logger = logging.getLogger(__name__)


@cache
def warn_once(message: str) -> None:
    """Settings are read anew by each part that needs them; the user is told once."""
    logger.warning("%s", message)
