"""Puts a report together: the page, the figures as JSON and CSV, and the plots."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from webmine.config import Config
from webmine.errors import UsageError
from webmine.report.canvas import drawing
from webmine.report.figures import crawl_figures
from webmine.report.plots import draw_plots
from webmine.report.tables import TABLES
from webmine.report.templating import environment
from webmine.store.database import CrawlDb
from webmine.utils.files import replacing, user_path, write_csv


class Report:
    """The report on one crawl, or on several side by side."""

    def __init__(self, db: CrawlDb, config: Config, compare: CrawlDb | None = None) -> None:
        self.crawls = crawl_figures([db, compare] if compare else [db], config)
        self.made_at = datetime.now(UTC)
        with drawing():
            self._plots = list(draw_plots(self.crawls))

    def as_json(self) -> dict[str, object]:
        return {"made_at": self.made_at.isoformat(timespec="seconds"), "crawls": self.crawls}

    def as_html(self, links: Sequence[tuple[str, str]] = ()) -> str:
        """Return a page that needs no other file. *links* are (label, address) for its head."""
        with drawing():
            plots = {plot.name: plot.as_markup() for plot in self._plots}
        template = environment().get_template("report.html")
        return template.render(crawls=self.crawls, made_at=self.made_at, plots=plots, links=links)

    def write(self, target: str | Path, formats: Sequence[str] = ("svg",)) -> Path:
        """Write into a folder, and return the page's path. If *target* names an HTML file, the
        other files go into a folder beside it.
        """
        folder = user_path(target)
        page = folder / "report.html"
        if folder.suffix.lower() in (".html", ".htm"):
            page, folder = folder, folder.with_name(f"{folder.stem}-files")
        files = {folder / name: data for name, data in self._files(formats)}
        # No file is replaced until all are written.
        with ExitStack() as drafts:
            for path, data in (files | {page: self.as_html().encode()}).items():
                _make_folder(path.parent)
                file = drafts.enter_context(replacing(path))
                file.write(data)
                file.flush()
        return page

    def _files(self, formats: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        yield "report.json", json.dumps(self.as_json(), ensure_ascii=False).encode()
        for name, table in TABLES.items():
            text = io.StringIO(newline="")
            rows = ((crawl["name"], *row) for crawl in self.crawls for row in table.rows(crawl))
            write_csv(text, ("crawl", *table.headers), rows)
            yield f"csv/{name}.csv", text.getvalue().encode()
        for plot in self._plots:
            for kind in formats:
                with drawing():
                    data = plot.as_file(kind)
                yield f"plots/{plot.name}.{kind}", data


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot make the folder {folder} ({error.strerror}): name another with -o."
        ) from None
