"""Near-duplicate detection without a database."""

from __future__ import annotations

from webmine.dedup.lsh import DEFAULT_THRESHOLD, BandIndex, LshParams
from webmine.dedup.minhash import Sketch, sketch


class NearDuplicateIndex:
    """An in-memory index that marks texts as a running crawl does: the first to come is kept."""

    def __init__(self, threshold: float = DEFAULT_THRESHOLD) -> None:
        self._params = LshParams(threshold)
        self._index = BandIndex(self._params)

    def add(self, url: str, text: str, title: str = "") -> str | None:
        """Return the URL of the representative that the text duplicates, or None if it is kept.

        A URL that comes again replaces its earlier text.
        """
        self._index.remove(url)
        if (ours := Sketch.read(sketch(text, title), url)) is None:
            return None
        bands = self._params.bands(ours)
        if (representative := next(self._index.matches(ours, bands), None)) is None:
            self._index.add(url, ours, bands)
        return representative
