"""The folders that Nutch's command lines name. Each holds a marker that points into MongoDB.

Markers, not paths, carry the identity, so a folder may be moved, and one that was deleted and
made again is a new crawl.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.store.database import CrawlDb, crawl_names, open_database
from webmine.store.locks import exclusive
from webmine.store.metadata import nutch_state, set_nutch_folder
from webmine.store.segments import batch_states
from webmine.utils.files import replacing

MARKER = ".webmine"

_INNER_NAMES = ("crawldb", "db", "webdb")
_PARTS = {
    "generated": ("crawl_generate",),
    "fetched": ("crawl_fetch", "content"),
    "parsed": ("crawl_parse", "parse_data", "parse_text"),
    "updated": (),
}


class Marker(NamedTuple):
    """The content of the file that ties a folder to its crawl."""

    crawl: str
    uid: str
    kind: str
    """One of "crawldb", "segment", "linkdb", "index" and "webgraph"."""
    batch: str = ""


def read_marker(folder: str | Path) -> Marker | None:
    file = Path(folder) / MARKER
    if not file.is_file():
        return None
    try:
        return Marker(**{key: str(value) for key, value in json.loads(file.read_bytes()).items()})
    except (ValueError, TypeError, AttributeError):
        raise UsageError(f"{file} is damaged: restore it, or work by --name.") from None


def mark(folder: str | Path, db: CrawlDb, kind: str, batch: str = "") -> None:
    marker = Marker(db.name, db.uid, kind, batch)
    if (present := read_marker(folder)) not in (None, marker):
        raise UsageError(
            f"{folder} is the {present.kind} of crawl {present.crawl!r}: name another."
        )
    Path(folder).mkdir(parents=True, exist_ok=True)
    with replacing(Path(folder) / MARKER) as file:
        file.write(json.dumps(marker._asdict()).encode() + b"\n")


def mark_segment(folder: Path, db: CrawlDb, batch: str) -> None:
    """Scripts tell a segment's progress by its subfolders, so those are made too, empty."""
    mark(folder, db, "segment", batch)
    state = batch_states(db, [batch])[batch].state
    for step, parts in _PARTS.items():
        for part in parts:
            (folder / part).mkdir(exist_ok=True)
        if step == state:
            break


def create_crawl(config: Config, crawldb: str | Path, name: str | None = None) -> CrawlDb:
    """Give a crawldb folder its crawl: *name*, or a new one that is named after the folder."""
    folder = Path(crawldb)
    if (folder / "current").is_dir():
        raise UsageError(
            f"{folder} holds Nutch's own data, which webmine cannot read: name a new folder, "
            "and inject the URLs of Nutch's `readdb -dump`."
        )
    folder.mkdir(parents=True, exist_ok=True)
    while True:
        db = open_database(config, name or _free_name(config, folder), create=True)
        # Scripts that start side by side may pick the same free name.
        with exclusive(db, "nutch"):
            if not (owner := _living_folder(db)):
                set_nutch_folder(db, str(folder.resolve()))
                mark(folder, db, "crawldb")
                return db
        if name:
            raise UsageError(f"Crawl {name!r} has the folder {owner}: use that, or another name.")


def _free_name(config: Config, folder: Path) -> str:
    inner = folder.name in _INNER_NAMES and folder.parent.name not in ("", "..")
    words = (folder.parent if inner else folder.resolve()).name.lower()
    stem = re.sub(r"[^a-z0-9_]+", "-", words).strip("-_")[:40] or "crawl"
    # "default" is where commands without --name work.
    taken = {"default", *crawl_names(config)}
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def _living_folder(db: CrawlDb) -> Path | None:
    folder = nutch_state(db).folder
    return (
        Path(folder) if folder and read_marker(folder) == (db.name, db.uid, "crawldb", "") else None
    )


def open_crawl(config: Config, paths: Iterable[str | Path]) -> CrawlDb:
    """Open the one crawl that all these folders belong to."""
    markers = [each for path in paths for each in _markers(Path(path))]
    first_path, first = markers[0]
    for path, marker in markers:
        if marker.uid != first.uid:
            raise UsageError(
                f"{first_path} belongs to crawl {first.crawl!r} and {path} to {marker.crawl!r}: "
                "name the folders of one crawl."
            )
    db = open_database(config, first.crawl) if first.crawl in crawl_names(config) else None
    if db is None or db.uid != first.uid:
        raise WebmineError(
            f"{first_path} belongs to crawl {first.crawl!r}, which was dropped or is in another "
            "database: check WEBMINE_HOME and WEBMINE_MONGO_URI, or delete the folder."
        )
    for path, marker in markers:
        if marker.kind == "crawldb":
            _follow_move(db, path)
    return db


def _follow_move(db: CrawlDb, folder: Path) -> None:
    original = _living_folder(db)
    if original is None:
        set_nutch_folder(db, str(folder.resolve()))
    elif not original.samefile(folder):
        raise UsageError(
            f"{folder} is a copy of {original}, but the data is in MongoDB and was not copied: "
            "use the original."
        )


def _markers(path: Path) -> list[tuple[Path, Marker]]:
    """A folder without a marker stands for those in it, as ``segments`` does."""
    if marker := read_marker(path):
        return [(path, marker)]
    if not path.is_dir():
        raise UsageError(f"There is no folder {path}: check the path.")
    if found := [
        (each, marker) for each in sorted(path.iterdir()) if (marker := read_marker(each))
    ]:
        return found
    raise UsageError(f"{path} holds nothing that `webmine nutch` made: check the path.")


def batches_among(db: CrawlDb, paths: Iterable[str]) -> list[str]:
    """Return the batches of those folders that are segments, unless they were pruned."""
    markers = (marker for named in paths for _, marker in _markers(Path(named)))
    known = batch_states(db)
    return [marker.batch for marker in markers if marker.batch in known]


def segments_in(db: CrawlDb, paths: Iterable[str]) -> dict[str, Path]:
    """Return the folder of each batch that was not pruned, oldest first."""
    segments, known = {}, batch_states(db)
    for path, marker in (each for named in paths for each in _markers(Path(named))):
        if marker.kind != "segment":
            raise UsageError(f"{path} is a {marker.kind}: name a segment here.")
        segments[marker.batch] = path
    if not (kept := sorted(known.keys() & segments)):
        folder = segments[min(segments)]
        raise UsageError(f"The batch of {folder} was pruned: delete the folder, and name another.")
    return {batch: segments[batch] for batch in kept}
