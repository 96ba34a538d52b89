"""The short form of a text from which duplicates are found, without reading the text again.

A MinHash signature finds candidates. It is too coarse to judge them (its error near a similarity
of 0.9 is 0.03), so the sketch also has a bitmap of the shingles, whose error is a tenth of that.
"""

from __future__ import annotations

import importlib
import importlib.util
import math
import operator
import struct
import sys
from copy import copy
from functools import cache
from hashlib import md5
from typing import Any, NamedTuple

import numpy as np

from webmine.dedup.identity import Identity
from webmine.dedup.shingles import Shingles, shingles_of_words, text_words
from webmine.utils.stages import Staged, run_through

SCHEME = b"mh2"
"""Leads every sketch. It stands for the shingles, the identity, the layout below, and datasketch's
MinHash with the scheme affine32, the seed 1 and these permutations. It changes when they do."""
_WITHOUT_IDENTITY = b"mh1"
PERMUTATIONS = 96

_HEAD = struct.Struct(f"<{len(SCHEME)}s16sI{2 * PERMUTATIONS}s")
# Similar texts agree on their smallest hashes too, so these are enough to find candidates by.
_SIGNED_SHINGLES = 256
_BITS_PER_SHINGLE = 4
_MIN_BITS = 2048


class Sketch(NamedTuple):
    """A text's digest, MinHash signature, shingle bitmap and identity."""

    digest: bytes
    """The MD5 of the text."""
    shingle_count: int
    signature: bytes
    """The low 16 bits of each MinHash value."""
    bitmap: int
    width: int
    identity: Identity | None
    """None in a sketch of the first scheme, which is otherwise the same."""
    url: str

    @classmethod
    def read(cls, packed: bytes | None, url: str = "") -> Sketch | None:
        """Return None for no sketch, and for one of an unknown scheme."""
        if not packed or not packed.startswith((SCHEME, _WITHOUT_IDENTITY)):
            return None
        scheme, digest, count, signature = _HEAD.unpack_from(packed)
        identity, end = (
            Identity.read(packed, _HEAD.size) if scheme == SCHEME else (None, _HEAD.size)
        )
        bitmap, width = int.from_bytes(packed[end:], "little"), 8 * (len(packed) - end)
        return cls(digest, count, signature, bitmap, width, identity, url)

    def least_unshared(self, other: Sketch) -> int:
        """Return a lower bound on the number of this text's shingles that the other lacks."""
        width = min(self.width, other.width)
        return (self._folded(width) & ~other._folded(width)).bit_count()

    def similarity(self, other: Sketch) -> float:
        """Estimate the Jaccard similarity of the two texts' shingles."""
        width = min(self.width, other.width)
        ours, theirs = self._folded(width), other._folded(width)
        unshared = 2 * _count(ours | theirs, width) - _count(ours, width) - _count(theirs, width)
        unshared = max(unshared, abs(self.shingle_count - other.shingle_count))
        total = self.shingle_count + other.shingle_count
        return max(0.0, (total - unshared) / (total + unshared))

    def _folded(self, width: int) -> int:
        bitmap, half = self.bitmap, self.width // 2
        while half >= width:
            bitmap = (bitmap >> half) | (bitmap & ((1 << half) - 1))
            half //= 2
        return bitmap


def _count(bitmap: int, width: int) -> float:
    """Estimate how many hashes set these bits, allowing for those that hit the same one."""
    return width * math.log(width / max(1, width - bitmap.bit_count()))


def sketch(text: str, title: str = "") -> bytes | None:
    """Return None for a text without words: such pages are never duplicates."""
    return run_through(sketch_in_stages(text, title))


def sketch_in_stages(text: str, title: str) -> Staged[bytes | None]:
    digest = md5(text.encode(errors="replace"), usedforsecurity=False).digest()
    hashes = shingles_of_words(words := text_words(text))
    yield
    identity = Identity.of(text, title, words)
    yield
    return sketch_shingles(hashes, digest, identity)


def sketch_shingles(hashes: Shingles, digest: bytes, identity: Identity | None) -> bytes | None:
    if not len(hashes):
        return None
    minhash = copy(_first_minhash())
    minhash.clear()
    minhash.update_batch(hashes[:_SIGNED_SHINGLES].tolist())
    width = max(_MIN_BITS, 1 << (_BITS_PER_SHINGLE * len(hashes)).bit_length())
    bits = np.zeros(width, bool)
    bits[(hashes & (width - 1)).astype(np.intp)] = True
    scheme, own = (SCHEME, identity.pack()) if identity else (_WITHOUT_IDENTITY, b"")
    head = _HEAD.pack(scheme, digest, len(hashes), minhash.digest().astype("<u2").tobytes())
    return head + own + np.packbits(bits, bitorder="little").tobytes()


@cache
def _first_minhash() -> Any:
    """All others share its permutations."""
    return _minhash_module().MinHash(
        PERMUTATIONS, seed=1, hashfunc=operator.index, scheme="affine32"
    )


def _minhash_module() -> Any:
    """Import ``datasketch.minhash`` without the package's ``__init__``.

    That would load SciPy for classes that are not used here: 0.5 s of CPU (measured, beyond NumPy)
    and 50 MB in every parser process, before its first page. ``import datasketch`` still works.
    """
    package = None if "datasketch" in sys.modules else importlib.util.find_spec("datasketch")
    if package is None:
        return importlib.import_module("datasketch.minhash")
    sys.modules["datasketch"] = importlib.util.module_from_spec(package)
    try:
        return importlib.import_module("datasketch.minhash")
    finally:
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == "datasketch"]:
            del sys.modules[name]
