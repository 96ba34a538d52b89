"""The packed forms of bodies and links, made where a page is parsed and stored as they are."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

import zstandard

from webmine.records import Link
from webmine.urls.canonical import ID_BYTES, url_id


def compress(data: bytes) -> bytes:
    return zstandard.compress(data, 1)


def decompress(data: bytes) -> bytes:
    return zstandard.decompress(data)


class PackedLinks(NamedTuple):
    """A page's links. The graph reads ``targets`` and ``nofollow`` as arrays."""

    links: bytes
    targets: bytes
    """Each link's URL id."""
    nofollow: bytes
    """One byte a link."""

    @classmethod
    def of(cls, links: Sequence[Link], ids: Sequence[bytes] | None = None) -> PackedLinks:
        return cls(
            compress(json.dumps(links, separators=(",", ":")).encode()),
            b"".join(ids or (url_id(link.url) for link in links)),
            bytes(link.nofollow for link in links),
        )


def unpack_links(packed: bytes) -> list[Link]:
    return [
        Link(url, tuple(anchors), *rest) for url, anchors, *rest in json.loads(decompress(packed))
    ]


def unpack_ids(targets: bytes) -> list[bytes]:
    return [targets[at : at + ID_BYTES] for at in range(0, len(targets), ID_BYTES)]
