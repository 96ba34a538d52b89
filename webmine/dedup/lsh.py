"""Finds the representative that a sketch duplicates, by locality-sensitive hashing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from xxhash import xxh3_64_intdigest

from webmine.dedup.identity import without_language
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
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|odt|rtf|pptx?|odp|xlsx?|ods)(?=$|\?)", re.IGNORECASE)
# The shingles of a text of about this many words, or fewer, leave out its dates.
_SHORT_LETTER = 400


@dataclass(frozen=True)
class LshParams:
    """The similarity threshold for duplicates, and the LSH bands that follow from it."""

    threshold: float = DEFAULT_THRESHOLD
    exact: bool = False
    discount_templates: bool = True
    """Keep apart the pages that differ in what identifies them."""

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
        """Digest and identity are bands too, so a copy is found however crowded the others are."""
        parts = [sketch.digest]
        if not self.exact:
            parts += [sketch.signature[part] for part in self._slices]
            parts += sketch.identity.keys() if sketch.identity else []
        last = len(self._slices) + 1
        return [xxh3_64_intdigest(part, min(at, last)) >> 1 for at, part in enumerate(parts)]

    def match(self, first: Sketch, second: Sketch) -> float:
        """Return the similarity of duplicates, and 0 for any other pair."""
        if self.exact:
            return float(first.digest == second.digest)
        smaller, larger = sorted((first.shingle_count, second.shingle_count))
        if smaller < self.threshold * larger:
            return 0.0
        if self.discount_templates and are_distinct(first, second):
            return 0.0
        similarity = 1.0 if first.digest == second.digest else first.similarity(second)
        return similarity if similarity >= self.threshold else 0.0


def are_distinct(first: Sketch, second: Sketch) -> bool:
    """Whether two pages differ in title or identifying words, other than by being translated."""
    ours, theirs = first.identity, second.identity
    if not (ours and theirs):
        return False
    if not ours.same_figures(theirs) or _are_other_documents(first, second):
        return True
    same_site = _site(first.url) == _site(second.url)
    if ours.same_name(theirs, same_site=same_site) and ours.same_properties(theirs):
        return False
    return first.url == second.url or without_language(first.url) != without_language(second.url)


def _are_other_documents(first: Sketch, second: Sketch) -> bool:
    """A document has no adverts: the few words that differ are a form letter's name or date."""
    ours = None if first.digest == second.digest else _DOCUMENT.search(first.url)
    if not (ours and (theirs := _DOCUMENT.search(second.url))):
        return False
    # Two formats of one document are read a little differently.
    same_name = first.url[: ours.start()] == second.url[: theirs.start()]
    is_export = same_name and ours[0] != theirs[0]
    may_differ_in_date = ours[0] == theirs[0] and first.shingle_count <= _SHORT_LETTER
    return not is_export and (may_differ_in_date or first.bitmap != second.bitmap)


def _site(url: str) -> str:
    return url.partition("://")[2].partition("/")[0]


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
