"""Finds the representative that a sketch duplicates, by locality-sensitive hashing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from xxhash import xxh3_64_intdigest

from webmine.dedup.minhash import PERMUTATIONS, Sketch
from webmine.errors import UsageError

DEFAULT_THRESHOLD = 0.9
MIN_THRESHOLD = 0.1

# The chance that a pair right at the threshold shares no band.
_MISS_RATE = 0.005
# Longer bands would bring fewer false candidates, but it takes more of them, each an index entry.
_MAX_ROWS = 5
# The band of a template would gather a whole site, and each page be compared with all the others.
_PAGES_PER_BAND = 24


@dataclass(frozen=True)
class LshParams:
    """The similarity threshold for duplicates, and the LSH bands that follow from it."""

    threshold: float = DEFAULT_THRESHOLD
    exact: bool = False

    def __post_init__(self) -> None:
        if not MIN_THRESHOLD <= self.threshold <= 1:
            raise UsageError(
                f"{self.threshold:g} cannot be the duplicate threshold: give a similarity from "
                f"{MIN_THRESHOLD} to 1, such as {DEFAULT_THRESHOLD}."
            )

    @cached_property
    def _slices(self) -> list[slice]:
        """Cut the signature into the longest bands, and the fewest, that miss few enough pairs."""
        # Signatures hold only the smallest shingles. Where one text contains the other, those
        # agree less often than the texts do.
        agreement = self.threshold / (2 - self.threshold)
        enough = (
            (rows, count)
            for rows in range(_MAX_ROWS, 0, -1)
            for count in range(1, PERMUTATIONS // rows + 1)
            if (1 - agreement**rows) ** count <= _MISS_RATE
        )
        rows, count = next(enough, (1, PERMUTATIONS))
        return [slice(2 * rows * band, 2 * rows * (band + 1)) for band in range(count)]

    def bands(self, sketch: Sketch) -> list[int]:
        """The digest is a band too, so that a copy is found however crowded the others are."""
        parts = [sketch.digest]
        if not self.exact:
            parts += [sketch.signature[part] for part in self._slices]
        return [xxh3_64_intdigest(part, seed) >> 1 for seed, part in enumerate(parts)]

    def match(self, first: Sketch, second: Sketch) -> float:
        """Return the similarity of duplicates, and 0 for any other pair."""
        if first.digest == second.digest:
            return 1.0
        smaller, larger = sorted((first.shingle_count, second.shingle_count))
        if self.exact or smaller < self.threshold * larger:
            return 0.0
        similarity = first.similarity(second)
        return similarity if similarity >= self.threshold else 0.0


class BandIndex:
    """An LSH index of representatives, by their bands."""

    def __init__(self, params: LshParams) -> None:
        self._params = params
        self._urls: defaultdict[int, list[str]] = defaultdict(list)
        self._sketches: dict[str, Sketch] = {}

    def add(self, url: str, sketch: Sketch, bands: Iterable[int]) -> list[int]:
        """Return the bands that had room for the page."""
        self._sketches[url] = sketch
        free = [band for band in bands if len(self._urls[band]) < _PAGES_PER_BAND]
        for band in free:
            self._urls[band].append(url)
        return free

    def remove(self, url: str) -> None:
        if sketch := self._sketches.pop(url, None):
            for band in self._params.bands(sketch):
                if url in self._urls.get(band, ()):
                    self._urls[band].remove(url)

    def matches(self, sketch: Sketch, bands: Iterable[int]) -> Iterator[str]:
        """Yield the pages that *sketch* duplicates, the most similar first."""
        candidates = {url for band in bands for url in self._urls.get(band, ())}
        scored = ((self._params.match(sketch, self._sketches[url]), url) for url in candidates)
        return (url for _, url in sorted((-score, url) for score, url in scored if score))
