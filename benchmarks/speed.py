"""Crawls the Debian corpus with webmine and its rivals, one after the other.

    python -m benchmarks.speed [--only webmine,scrapy] [--sections N]

Pages are the HTML files that nginx's log shows were served. Time runs from the command's start to
its exit. CPU and memory cover worker processes and, for those that use them, the servers.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from benchmarks.corpus import DISALLOWED, sections, serve_corpus
from benchmarks.measure import WEBMINE, Cost, measure, scratch_home, server_pids
from webmine.cli.output import note, print_table
from webmine.config import Config
from webmine.servers import meili_servers
from webmine.store.database import open_database

CONTENDERS = {
    "webmine": "webmine, every pipeline on, and ranking",
    "scrapy": "stock Scrapy, following links",
    "textbook": "the textbook stack",
    "crawlee": "Crawlee, following links",
    "wget": "wget -r, saving files",
    "indexed": "webmine, with the search index too",
}
_WGET_SAW_A_BROKEN_LINK = 8


class Result(NamedTuple):
    cost: Cost
    requests: Counter[str]
    pages: set[str]
    stored: set[str]

    @property
    def rate(self) -> float:
        return len(self.pages) / self.cost.seconds


def run(name: str, linked: list[str]) -> Result:
    with scratch_home() as config:
        log = Path(config["WEBMINE_HOME"], "access.log")
        with serve_corpus(linked, access_log=log) as url:
            cost = _crawl(name, url, config)
        answers = [line.split(" ", 1) for line in log.read_text().splitlines()]
        served = {_file(path) for status, path in answers if status == "200"}
        stored = open_database(config).pages.find({}, {"url": True}) if name == "webmine" else []
        return Result(
            cost,
            requests=Counter(path for _, path in answers),
            pages={path for path in served if path.endswith(".html")},
            stored={_file(page["url"]) for page in stored},
        )


def _crawl(name: str, url: str, config: Config) -> Cost:
    if name == "wget":
        pages_only = "--reject=png,gif,svg,css,js"
        folder = f"--directory-prefix={config['WEBMINE_HOME']}"
        command = ["wget", "-r", "--level=inf", "--quiet", "--no-proxy", pages_only, folder, url]
        return measure(command, success=(0, _WGET_SAW_A_BROKEN_LINK))
    if name == "indexed":
        meili_servers(config)
        return measure([*WEBMINE, "crawl", url, "--delay", "0"], server_pids(config))
    if name == "webmine":
        return measure([*WEBMINE, "crawl", url, "--delay", "0", "--no-index"], server_pids(config))
    servers = server_pids(config) if name == "textbook" else []
    return measure([sys.executable, "-m", "benchmarks.rivals", name, url], servers)


def _file(url: str) -> str:
    """Name the file that nginx serves for a URL."""
    path = unquote(urlsplit(url).path)
    return f"{path}index.html" if path.endswith("/") else path


def report(results: dict[str, Result]) -> None:
    ours = results.get("webmine")
    print_table(
        ["crawler", "pages", "seconds", "pages/s", "CPU ms/page", "peak MB", "webmine is"],
        [
            [
                CONTENDERS[name],
                len(result.pages),
                round(result.cost.seconds, 1),
                round(result.rate),
                round(1000 * result.cost.cpu_seconds / len(result.pages), 1),
                round(result.cost.peak_bytes / 1e6),
                f"{ours.rate / result.rate:.2f} times as fast" if ours else None,
            ]
            for name, result in results.items()
        ],
    )


def verify(ours: Result, wget: Result | None) -> bool:
    faults = {
        "requested twice": [path for path, times in ours.requests.items() if times > 1],
        "requested against robots.txt": [p for p in ours.requests if p.startswith(DISALLOWED)],
    }
    if wget:
        faults[f"not stored, of the {len(wget.pages):,} that wget found"] = sorted(
            wget.pages - ours.stored
        )
    print()
    for fault, paths in faults.items():
        print(f"webmine: {len(paths)} {fault}", *paths[:5])
    return not any(faults.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default=",".join(CONTENDERS), help="default: %(default)s")
    parser.add_argument("--sections", type=int, help="crawl only the first N of the 28 sections")
    options = parser.parse_args()
    names = options.only.split(",")
    if unknown := set(names) - set(CONTENDERS):
        parser.error(f"no contender {', '.join(unknown)}: choose from {', '.join(CONTENDERS)}")
    if "crawlee" in names and not find_spec("crawlee"):
        parser.error("install Crawlee: pip install -c constraints.txt -e '.[benchmarks]'")
    results = {}
    for name in names:
        note(f"Running {CONTENDERS[name]}...")
        results[name] = run(name, sections()[: options.sections])
    report(results)
    if "webmine" in results and not verify(results["webmine"], results.get("wget")):
        sys.exit(1)


if __name__ == "__main__":
    main()
