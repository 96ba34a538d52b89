"""What a crawl says about the web: its statistics and plots."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from webmine.config import Config
    from webmine.store.database import CrawlDb


def write_report(
    db: CrawlDb, config: Config, folder: str | Path, compare: CrawlDb | None = None
) -> Path:
    """Write the report with its figures and plots, and return the path of its page."""
    # Matplotlib takes half a second to load, which the rest of this package does not need.
    from webmine.report.writing import Report

    return Report(db, config, compare).write(folder)
