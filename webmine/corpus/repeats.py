"""Finds the lines that pages share, by hashes that are sorted on disk.

Memory holds a few numbers for each page and one of 256 parts of the hashes, never the text.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from webmine.corpus.quality import letters_by_line
from webmine.models import Page
from webmine.urls.normalize import host_of

PARAGRAPH_LETTERS = 50
# A line is boilerplate on so many pages of a host, and on such a share of them.
BOILERPLATE_PAGES = 5
PARAGRAPH_SHARE, SHORT_LINE_SHARE = 0.25, 0.5

_PARTS = 256
_BUFFERED_LINES = 500_000
_RECORD = np.dtype([("key", "<u8"), ("page", "<u4"), ("letters", "<u4")])

Keys = NDArray[np.uint64]
Records = NDArray[np.void]


class RepeatedLines:
    """The boilerplate of each host, and the one page that keeps each shared paragraph."""

    def __init__(self, pages: Iterable[Page], folder: Path) -> None:
        by_host, by_text = _SpilledLines(folder / "by-host"), _SpilledLines(folder / "by-text")
        hosts, urls = array("Q"), array("Q")
        for number, page in enumerate(pages):
            keys, letters = _keys(page.text.split("\n")), letters_by_line(page.text)
            hosts.append(_host_key(page.url))
            urls.append(_hash(page.url))
            by_host.add(keys ^ np.uint64(hosts[-1]), number, letters, least=1)
            by_text.add(keys, number, letters, least=PARAGRAPH_LETTERS)
        _, host, host_sizes = np.unique(hosts, return_inverse=True, return_counts=True)
        files = [folder / name for name in ("boilerplate", "shared", "owners")]
        with files[0].open("wb") as boilerplate:
            boilerplate.writelines(_boilerplate(by_host, host_sizes[host]))
        self._boilerplate = _mapped(files[0])
        with files[1].open("wb") as shared, files[2].open("wb") as owners:
            for keys, owner in _owners(by_text, np.array(hosts, np.uint64), self._boilerplate):
                shared.write(keys.tobytes())
                owners.write(np.frombuffer(urls, np.uint64)[owner].tobytes())
        self._shared, self._owners = map(_mapped, files[1:])

    def boilerplate(self, url: str, lines: Sequence[str]) -> list[bool]:
        """Say for each line whether it stands all over the page's host."""
        found, _ = _look_up(self._boilerplate, _keys(lines) ^ np.uint64(_host_key(url)))
        return list(found.tolist())

    def kept_elsewhere(self, url: str, lines: Sequence[str]) -> list[bool]:
        """Say for each line whether it is a paragraph that another page keeps."""
        found, places = _look_up(self._shared, _keys(lines))
        found[found] = self._owners[places[found]] != _hash(url)
        return list(found.tolist())


class _SpilledLines:
    """Each page's distinct lines, in files by the first byte of their hash."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._buffer = bytearray()

    def add(self, keys: Keys, page: int, letters: NDArray[np.int64], least: int) -> None:
        _, first = np.unique(keys, return_index=True)
        first = first[letters[first] >= least]
        records = np.empty(len(first), _RECORD)
        records["key"], records["page"], records["letters"] = keys[first], page, letters[first]
        self._buffer += records.tobytes()
        if len(self._buffer) >= _BUFFERED_LINES * _RECORD.itemsize:
            self._flush()

    def parts(self) -> Iterator[Records]:
        """Yield the records in the order of their keys, a part at a time."""
        self._flush()
        for file in sorted(self._folder.iterdir()):
            yield _by_key(np.fromfile(file, _RECORD))

    def _flush(self) -> None:
        records = _by_key(np.frombuffer(self._buffer, _RECORD))
        self._buffer = bytearray()
        starts = (records["key"] >> np.uint64(56)).searchsorted(np.arange(1, _PARTS, dtype="u8"))
        for number, part in enumerate(np.split(records, starts)):
            if len(part):
                with (self._folder / f"{number:02x}").open("ab") as file:
                    file.write(part.tobytes())


def _boilerplate(lines: _SpilledLines, host_sizes: NDArray[np.intp]) -> Iterator[bytes]:
    for part in lines.parts():
        keys, first, pages = np.unique(part["key"], return_index=True, return_counts=True)
        is_paragraph = part["letters"][first] >= PARAGRAPH_LETTERS
        share = np.where(is_paragraph, PARAGRAPH_SHARE, SHORT_LINE_SHARE)
        least = np.maximum(share * host_sizes[part["page"][first]], BOILERPLATE_PAGES)
        yield keys[pages >= least].tobytes()


def _owners(
    lines: _SpilledLines, hosts: Keys, boilerplate: Keys
) -> Iterator[tuple[Keys, NDArray[np.uint32]]]:
    """Yield the shared paragraphs, each with the page that has the most text of its own.

    So an article keeps its opening, and the front page that quotes it does not. Of two pages with
    nothing of their own, the shorter one wins: a post, rather than the archive of all posts.
    A page on whose host the paragraph is boilerplate comes last, since it would not keep it.
    """
    own, whole = np.zeros(len(hosts)), np.zeros(len(hosts))
    for part in lines.parts():
        np.add.at(whole, part["page"], part["letters"].astype(float))
        alone = part[~_is_shared(part)]
        np.add.at(own, alone["page"], alone["letters"].astype(float))
    for part in lines.parts():
        shared = part[_is_shared(part)]
        page = shared["page"]
        is_boilerplate, _ = _look_up(boilerplate, shared["key"] ^ hosts[page])
        own_share = own[page] / whole[page]
        shared = shared[np.lexsort((page, whole[page], -own_share, is_boilerplate, shared["key"]))]
        keys, first = np.unique(shared["key"], return_index=True)
        yield keys, shared["page"][first]


def _is_shared(part: Records) -> NDArray[np.bool_]:
    _, pages = np.unique(part["key"], return_counts=True)
    return np.repeat(pages > 1, pages)


def _by_key(records: Records) -> Records:
    return records[records["key"].argsort()]


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode())


def _host_key(url: str) -> int:
    """A line's key on a host is XORed with this. Unseeded, it would cancel the host's own name."""
    return xxh3_64_intdigest(host_of(url).encode(), seed=1)


def _keys(lines: Sequence[str]) -> Keys:
    return np.array([xxh3_64_intdigest(line.encode()) for line in lines], np.uint64)


def _mapped(file: Path) -> Keys:
    if not file.stat().st_size:
        return np.zeros(0, np.uint64)
    return np.asarray(np.memmap(file, np.uint64, "r"))


def _look_up(table: Keys, keys: Keys) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    places = table.searchsorted(keys)
    found = places < len(table)
    found[found] = table[places[found]] == keys[found]
    return found, places
