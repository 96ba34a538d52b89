"""Precision and recall of duplicate detection against exact Jaccard, on the Debian corpus.

    python -m benchmarks.duplicates [--size N] [--threshold T]

The truth compares every pair of pages, on shingles that are made here as plain tuples of words,
so it shares neither hashes nor sketches with what it judges.
"""

from __future__ import annotations

import argparse
import time
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import psutil
import regex
from scipy import sparse

from benchmarks.measure import scratch_home, server_pids
from benchmarks.texts import corpus_pages
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.dedup.lsh import DEFAULT_THRESHOLD, LshParams
from webmine.dedup.minhash import Sketch, sketch
from webmine.dedup.online import mark_duplicates
from webmine.dedup.recluster import recluster_all, recluster_changed
from webmine.dedup.shingles import UNSPACED, WORDS_PER_SHINGLE
from webmine.models import Page
from webmine.store.database import CrawlDb, open_database
from webmine.store.pages import PageWrite, iter_pages, save_pages
from webmine.utils.iterables import batched

Pair = tuple[int, int]

WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+|[\p{{L}}\p{{M}}\p{{N}}]")
CRAWL_BATCH = 64


def true_pairs(pages: Sequence[Page], threshold: float) -> set[Pair]:
    numbers: dict[tuple[str, ...], int] = {}
    sets = []
    for page in pages:
        words = WORD.findall(unicodedata.normalize("NFC", page.text).lower())
        starts = range(max(bool(words), len(words) - WORDS_PER_SHINGLE + 1))
        runs = {tuple(words[at : at + WORDS_PER_SHINGLE]) for at in starts}
        sets.append(np.array([numbers.setdefault(run, len(numbers)) for run in runs], np.int32))
    sizes = np.array([len(each) for each in sets])
    ones = np.ones(sizes.sum(), np.int32)
    matrix = sparse.csr_array((ones, np.concatenate(sets), np.append(0, sizes.cumsum())))
    shared = sparse.triu(matrix @ matrix.T, 1).tocoo()
    alike = shared.data >= threshold * (sizes[shared.row] + sizes[shared.col] - shared.data)
    return set(zip(shared.row[alike].tolist(), shared.col[alike].tolist(), strict=True))


def found_pairs(
    pages: Sequence[Page], sketches: Sequence[bytes | None], rule: LshParams
) -> set[Pair]:
    """Ask the bands and the verification for all pairs, which a crawl has no need to."""
    holders: dict[int, list[int]] = {}
    read = [Sketch.read(packed, page.url) for page, packed in zip(pages, sketches, strict=True)]
    pairs = set()
    for number, ours in enumerate(read):
        bands = rule.bands(ours) if ours else []
        for other in {other for band in bands for other in holders.get(band, ())}:
            if ours and (theirs := read[other]) and rule.match(ours, theirs):
                pairs.add((other, number))
        for band in bands:
            holders.setdefault(band, []).append(number)
    return pairs


def judge_marks(db: CrawlDb, pages: Sequence[Page], truth: set[Pair]) -> tuple[int, float, float]:
    """A mark is right if its pair is true. A kept page is missed if it duplicates another one."""
    number = {page.url: at for at, page in enumerate(pages)}
    stored = iter_pages(db, without=("text", "full_text", "links"))
    marks = {number[page.url]: number[page.duplicate_of] for page in stored if page.duplicate_of}
    right = sum((min(pair), max(pair)) in truth for pair in marks.items())
    missed = len({second for first, second in truth if first not in marks and second not in marks})
    return len(marks), round(right / len(marks), 4), round(right / (right + missed), 4)


def cpu_per_page(work: Callable[[], object], config: Config, pages: int) -> float:
    def used() -> float:
        servers = (psutil.Process(pid).cpu_times() for pid in server_pids(config))
        return time.process_time() + sum(each.user + each.system for each in servers)

    before = used()
    work()
    return round(1000 * (used() - before) / pages, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, help="pages to draw (default: all)")
    parser.add_argument("--threshold", type=float, default=DEFAULT_THRESHOLD)
    arguments = parser.parse_args()
    pages, rule = corpus_pages(arguments.size), LshParams(arguments.threshold)
    truth = true_pairs(pages, rule.threshold)
    sketches: list[bytes | None] = []

    def mark() -> None:
        for batch in batched(zip(pages, sketches, strict=True), CRAWL_BATCH):
            marks = mark_duplicates(db, config, [(page.url, packed) for page, packed in batch])
            for (page, _), kept in zip(batch, marks, strict=True):
                page.duplicate_of = kept

    with scratch_home() as home:
        config = home.replace(WEBMINE_DUPLICATE_THRESHOLD=rule.threshold)
        db = open_database(config, create=True)
        timed = partial(cpu_per_page, config=config, pages=len(pages))
        sketching = timed(lambda: sketches.extend(sketch(page.text, page.title) for page in pages))
        found = found_pairs(pages, sketches, rule)
        shares = (round(len(found & truth) / len(each), 4) for each in (found, truth))
        table = [("pairs, from sketches", len(found), *shares, sketching)]
        marking = timed(mark)
        save_pages(db, [PageWrite(p, sketch=s) for p, s in zip(pages, sketches, strict=True)])
        table.append(("marks, during a crawl", *judge_marks(db, pages, truth), marking))
        for name, work in (
            ("marks, after the crawl", partial(recluster_changed, db, config)),
            ("marks, after `webmine dedup`", partial(recluster_all, db, config, rule)),
        ):
            cost = timed(work)
            table.append((name, *judge_marks(db, pages, truth), cost))
    size = sum(len(each or b"") for each in sketches) // len(pages)
    print(f"{len(pages):,} pages, {len(truth):,} true pairs, {size:,} bytes a sketch")
    print_table(("", "found", "precision", "recall", "CPU ms a page"), table)


if __name__ == "__main__":
    main()
