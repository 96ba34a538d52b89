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
from webmine.parse.documents.markdown import with_front_matter_as_code
from webmine.urls.normalize import host_of, path_and_query, url_id
from webmine.utils.files import user_path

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
        body = with_front_matter_as_code(page.markdown.rstrip())
        file.write_text(f"---\n{head}---\n\n{body}\n", "utf-8", newline="\n")


@contextmanager
def replacing_corpus(path: str) -> Iterator[Path]:
    """Yield a folder whose files take the place of an earlier corpus once they are complete."""
    folder = user_path(path)
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{path} is a file, and Markdown is written to a folder: name another.")
    with _draft(folder) as draft:
        old = {each: each.lstat().st_ino for each in folder.iterdir() if each.name[0] != "."}
        if other := next((each for each in old if not _is_exported(each)), None):
            raise UsageError(
                f"{other} is no part of an exported corpus: name a new or empty folder."
            )
        yield draft
        for each in draft.iterdir():
            _move(each, folder / each.name)
            old.pop(folder / each.name, None)
        for each, inode in old.items():
            if each.is_dir():
                shutil.rmtree(each)
            elif each.lstat().st_ino == inode:  # Or else `--card` has written it.
                each.unlink()


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    """Yield an empty folder for the new files, to one export at a time."""
    hidden = folder / _DRAFT
    hidden.mkdir(parents=True, exist_ok=True)
    try:
        (lock := FileLock(hidden / "lock")).acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another export is writing to {folder}: wait for its end.") from None
    draft = hidden / "new"
    try:
        shutil.rmtree(draft, ignore_errors=True)  # Left by an export that was killed.
        draft.mkdir()
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)  # This takes long, so the lock goes after it.
        shutil.rmtree(hidden, ignore_errors=True)
        lock.release()


def _move(source: Path, target: Path) -> None:
    """Replace file by file, so that wherever this is broken off, no page is missing."""
    if not (source.is_dir() and target.exists()):
        source.replace(target)
        return
    stale = set(target.iterdir())
    for file in source.iterdir():
        stale.discard(file.replace(target / file.name))
    for file in stale:
        file.unlink()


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
