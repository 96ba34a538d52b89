"""Main text, metadata and CPU time of webmine, trafilatura and resiliparse, side by side.

    python -m benchmarks.extraction FOLDER [--texts held-out.json] [--every N]

FOLDER holds trafilatura-half.jsonl.xz and wcxb-dev.jsonl.xz. The shipped model was trained on the
second, so webmine is scored there by texts from cross-validation by host. Those come from
scripts/train_main_text.py, which is run unless --texts names what it saved.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import trafilatura
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding

from benchmarks.labelled import Row, folded, read_rows, snippet_scores, word_f1
from webmine.cli.output import note, print_table
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.process import tune_gc
from webmine.parse.registry import Parsers

_BATCH = 20
_PARSERS = Parsers(Config())


def with_trafilatura(fetch: Fetch) -> str:
    return trafilatura.extract(fetch.body, include_comments=False) or ""


def with_resiliparse(fetch: Fetch) -> str:
    markup = bytes_to_str(fetch.body, detect_encoding(fetch.body))
    return extract_plain_text(markup, main_content=True)


TOOLS: dict[str, Callable[[Fetch], str]] = {
    "webmine": lambda fetch: _PARSERS.parse(fetch).text,
    "trafilatura": with_trafilatura,
    "resiliparse": with_resiliparse,
}


def as_fetch(row: Row) -> Fetch:
    body = row["html"].encode() if "html" in row else row["bytes_latin1"].encode("latin-1")
    kind = "text/html; charset=utf-8" if "html" in row else "text/html"
    return Fetch(row["url"] or "", 200, datetime.now(UTC), [("Content-Type", kind)], body)


def run_tools(rows: list[Row]) -> tuple[dict[str, list[str]], dict[str, float]]:
    """Return each tool's texts, and its CPU ms a page."""
    fetches = list(map(as_fetch, rows))
    for extract in TOOLS.values():
        extract(fetches[0])
    tune_gc()
    texts, times = defaultdict(list), dict.fromkeys(TOOLS, 0.0)
    # Taking turns spreads a busy machine's noise over all tools alike.
    for first in range(0, len(fetches), _BATCH):
        for name, extract in TOOLS.items():
            start = time.thread_time()
            texts[name] += map(extract, fetches[first : first + _BATCH])
            times[name] += (time.thread_time() - start) * 1000 / len(fetches)
    return texts, times


def report_snippets(rows: list[Row]) -> None:
    texts, times = run_tools(rows)
    table = [
        [name, *(f"{score:.3f}" for score in snippet_scores(texts[name], rows)), *cost(times, name)]
        for name in TOOLS
    ]
    print_table(["trafilatura-half", "precision", "recall", "F1", "CPU ms", "share"], table)


def report_metadata(rows: list[Row]) -> None:
    """The share of exact answers, among the pages that have the label."""
    answers: dict[str, list[tuple[str | None, ...]]] = defaultdict(list)
    for fetch in map(as_fetch, rows):
        page = _PARSERS.parse(fetch)
        date = page.published or page.date
        answers["webmine"].append((page.headline, date and date.date().isoformat(), page.author))
        theirs = trafilatura.extract_metadata(fetch.body, fetch.url)
        answers["trafilatura"].append((theirs.title, theirs.date, theirs.author))
    table = []
    for name, found in answers.items():
        shares = (
            mean(
                each[at] == folded(row[key] if isinstance(row[key], str) else "; ".join(row[key]))
                for each, row in zip(found, rows, strict=True)
                if row[key]
            )
            for at, key in enumerate(("title", "date", "author"))
        )
        table.append([name, *(f"{share:.1%}" for share in shares)])
    print_table(["trafilatura-half", "headline", "date", "author"], table)


def report_page_types(rows: list[Row], held_out: dict[str, str]) -> None:
    texts, times = run_tools(rows)
    texts["webmine"] = [held_out.get(row["id"], "") for row in rows]
    scores = defaultdict(list)
    for at, row in enumerate(rows):
        for kind in ("all", row["page_type"]):
            scores[kind].append([word_f1(texts[name][at], row["text"]) for name in TOOLS])
    table = [
        [kind, len(pages), *(f"{mean(column):.3f}" for column in zip(*pages, strict=True))]
        for kind, pages in sorted(scores.items(), key=lambda each: -len(each[1]))
    ]
    table.append(["CPU ms (share)", "", *("{} ({})".format(*cost(times, name)) for name in TOOLS)])
    print_table(["wcxb-dev, F1", "pages", *TOOLS], table)


def cost(times: dict[str, float], name: str) -> tuple[str, str]:
    return f"{times[name]:.1f}", f"{times[name] / times['trafilatura']:.2f}"


def cross_validated(pages: Path) -> dict[str, str]:
    note("Cross-validating, which takes a few minutes")
    with TemporaryDirectory() as scratch:
        texts, weights = Path(scratch, "texts.json"), Path(scratch, "weights.npz")
        script = [sys.executable, "-m", "scripts.train_main_text"]
        subprocess.run([*script, pages, "--texts", texts, "--output", weights], check=True)
        return json.loads(texts.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--texts", type=Path, metavar="FILE", help="saved by the training script")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth page")
    options = parser.parse_args()

    rows = read_rows(options.folder / "trafilatura-half.jsonl.xz")[:: options.every]
    report_snippets(rows)
    report_metadata(rows)
    wcxb = options.folder / "wcxb-dev.jsonl.xz"
    held_out = json.loads(options.texts.read_text()) if options.texts else cross_validated(wcxb)
    report_page_types(read_rows(wcxb)[:: options.every], held_out)


if __name__ == "__main__":
    main()
