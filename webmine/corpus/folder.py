"""Writes pages as a folder of Markdown files, with a subfolder for each host."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock, Timeout

from webmine.corpus.card import TITLE
from webmine.corpus.formats import as_json
from webmine.errors import UsageError
from webmine.models import Page
from webmine.urls.normalize import host_of, path_and_query, url_id

CARD_NAME = "README.md"

_DRAFT = ".webmine-draft"
_PAGE_NAME = re.compile(r".*-[0-9a-f]{12}\.md")
_NAME_BYTES = 100


def write_markdown(folder: Path, pages: Iterable[Page], fields: Sequence[str]) -> None:
    """The other fields go in YAML front matter, of which JSON values are a part."""
    stated = [name for name in fields if name not in ("text", "markdown")]
    for page in pages:
        head = "".join(f"{name}: {as_json(getattr(page, name))}\n" for name in stated)
        file = folder / _path_of(page.url)
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"---\n{head}---\n\n{page.markdown.rstrip()}\n", "utf-8", newline="\n")


@contextmanager
def replacing_corpus(path: str) -> Iterator[Path]:
    """Yield a folder whose files take the place of an earlier corpus once they are complete."""
    folder = Path(path).expanduser()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{path} is a file, and Markdown is written to a folder: name another.")
    with _drafts(folder) as (draft, replaced):
        old = {each: each.lstat().st_ino for each in folder.iterdir() if each.name[0] != "."}
        if other := next((each for each in old if not _is_exported(each)), None):
            raise UsageError(
                f"{other} is no part of an exported corpus: name a new or empty folder."
            )
        yield draft
        # Where a file's inode has changed, the new card was written.
        stale = [each for each, ino in old.items() if each.is_dir() or each.lstat().st_ino == ino]
        _move_all(
            [(each, replaced / each.name) for each in stale]
            + [(each, folder / each.name) for each in draft.iterdir()]
        )


@contextmanager
def _drafts(folder: Path) -> Iterator[tuple[Path, Path]]:
    """Yield empty folders for the new files and the replaced ones, to one export at a time."""
    drafts = folder / _DRAFT
    drafts.mkdir(parents=True, exist_ok=True)
    try:
        (lock := FileLock(drafts / "lock")).acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another export is writing to {folder}: wait for its end.") from None
    try:
        _remove_subfolders(drafts)  # Left by an export that was killed.
        for name in ("new", "old"):
            (drafts / name).mkdir()
        yield drafts / "new", drafts / "old"
    finally:
        _remove_subfolders(drafts)  # This takes long, so the lock's file goes after it.
        shutil.rmtree(drafts, ignore_errors=True)
        lock.release()


def _remove_subfolders(folder: Path) -> None:
    for each in filter(Path.is_dir, folder.iterdir()):
        shutil.rmtree(each)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Make all the moves or, after a failure or Ctrl-C, none."""
    try:
        for source, target in moves:
            shutil.move(source, target)
    except BaseException:
        for source, target in reversed(moves):
            if not source.exists():
                shutil.move(target, source)
        raise


def _is_exported(path: Path) -> bool:
    if path.is_symlink():
        return False
    if path.is_dir():
        return all(_PAGE_NAME.fullmatch(each.name) and each.is_file() for each in path.iterdir())
    return path.name == CARD_NAME and path.read_bytes().startswith(TITLE.encode())


def _path_of(url: str) -> Path:
    """The end of the URL's id keeps names apart. Its start is the same for the whole host."""
    name = _slug(unquote(path_and_query(url))) or "index"
    return Path(_slug(host_of(url)) or "files", f"{name}-{url_id(url).hex()[-12:]}.md")


def _slug(text: str) -> str:
    words = re.sub(r"[^\w.]+", "-", text.lower())
    return words.encode()[:_NAME_BYTES].decode(errors="ignore").strip(".-")
