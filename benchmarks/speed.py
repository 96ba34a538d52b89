"""Crawls three sites with webmine and its rivals, one after the other.

    python -m benchmarks.speed [--sites large,small] [--only webmine,scrapy] [--repeat N]
        [--messy FILE] [--release CHECKOUT]

Pages are the HTML files that nginx's log shows were served. Time runs from the command's start to
its exit. CPU and memory cover worker processes and, for those that use them, the servers.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from benchmarks.corpus import DISALLOWED, MANUALS, SMALL_MANUALS, corpus_folder, sections, serve
from benchmarks.labelled import read_rows
from benchmarks.measure import WEBMINE, Cost, measure, scratch_home, server_pids
from webmine.cli.output import note, print_table
from webmine.config import Config
from webmine.servers import meili_servers
from webmine.store.database import open_database

CONTENDERS = {
    "webmine": "webmine, every pipeline on, and ranking",
    "scrapy": "stock Scrapy, following links (messy: with trafilatura)",
    "textbook": "the textbook stack",
    "crawlee": "Crawlee, following links",
    "wget": "wget -r, saving files",
    "indexed": "webmine, with the search indexes too",
    "release": "the earlier release",
    "release-indexed": "the earlier release, with its index",
}
_USUAL = "webmine,indexed,scrapy,wget"
_WGET_SAW_A_BROKEN_LINK = 8


class Result(NamedTuple):
    cost: Cost
    requests: Counter[str]
    pages: set[str]
    stored: set[str]

    @property
    def rate(self) -> float:
        return len(self.pages) / self.cost.seconds


class Site(NamedTuple):
    folders: dict[str, Path]
    linked: list[str]
    rival: str
    options: tuple[str, ...] = ()


def site_named(name: str, messy: Path | None, scratch: Path) -> Site:
    if name == "large":
        folders = {each: corpus_folder() / each for each in MANUALS}
        return Site(folders, [f"{each}/index.html" for each in sections()], "scrapy")
    if name == "small":
        folders = {each: corpus_folder(SMALL_MANUALS) / each for each in SMALL_MANUALS}
        return Site(folders, [f"{each}/index.html" for each in folders], "scrapy")
    assert messy
    for number, row in enumerate(read_rows(messy)):
        (scratch / f"{number}.html").write_bytes(row["bytes_latin1"].encode("latin-1"))
    # These pages' own links lead to the sites that they were saved from.
    linked = [f"saved/{path.name}" for path in sorted(scratch.iterdir())]
    return Site({"saved": scratch}, linked, "trafilatura", ("--depth", "1"))


def run(name: str, site: Site, release: Path | None) -> Result:
    with scratch_home() as config:
        log = Path(config["WEBMINE_HOME"], "access.log")
        with serve(site.folders, site.linked, log) as url:
            cost = _crawl(name, url, site, config, release)
        answers = [line.split(" ", 1) for line in log.read_text().splitlines()]
        served = {_file(path) for status, path in answers if status == "200"}
        stored = open_database(config).pages.find({}, {"url": True}) if name == "webmine" else []
        return Result(
            cost,
            requests=Counter(path for _, path in answers),
            pages={path for path in served if path.endswith(".html")},
            stored={_file(page["url"]) for page in stored},
        )


def _crawl(name: str, url: str, site: Site, config: Config, release: Path | None) -> Cost:
    if name == "wget":
        pages_only = "--reject=png,gif,svg,css,js"
        folder = f"--directory-prefix={config['WEBMINE_HOME']}"
        level = "--level=1" if site.options else "--level=inf"
        command = ["wget", "-r", level, "--quiet", "--no-proxy", pages_only, folder, url]
        return measure(command, success=(0, _WGET_SAW_A_BROKEN_LINK))
    if name.startswith(("webmine", "indexed", "release")):
        if indexed := name.endswith("indexed"):
            meili_servers(config)
        program = ["env", f"--chdir={release}", *WEBMINE] if name.startswith("release") else WEBMINE
        options = [*site.options, *([] if indexed else ["--no-index"])]
        return measure([*program, "crawl", url, "--delay", "0", *options], server_pids(config))
    servers = server_pids(config) if name == "textbook" else []
    rival = site.rival if name == "scrapy" else name
    return measure([sys.executable, "-m", "benchmarks.rivals", rival, url], servers)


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
    parser.add_argument("--sites", default="large,small", help="default: %(default)s")
    parser.add_argument("--only", default=_USUAL, help=f"of {', '.join(CONTENDERS)}")
    parser.add_argument("--repeat", type=int, default=1, help="take the median of N turns")
    parser.add_argument("--messy", type=Path, help="saved pages, as in benchmarks.extraction")
    parser.add_argument("--release", type=Path, help="a checkout of an earlier release")
    options = parser.parse_args()
    names = options.only.split(",")
    sites = {*filter(None, options.sites.split(",")), *(["messy"] if options.messy else [])}
    if unknown := set(names) - set(CONTENDERS) | sites - {"large", "small", "messy"}:
        parser.error(f"there is no contender or site {', '.join(unknown)}")
    if any(name.startswith("release") for name in names) and not options.release:
        parser.error("name the release's checkout with --release")
    if "crawlee" in names and not find_spec("crawlee"):
        parser.error("install Crawlee: pip install -c constraints.txt -e '.[benchmarks]'")
    right = True
    for site_name in sorted(sites):
        with TemporaryDirectory() as scratch:
            site = site_named(site_name, options.messy, Path(scratch))
            turns: dict[str, list[Result]] = {name: [] for name in names}
            for name in names * options.repeat:
                note(f"Running {CONTENDERS[name]} on the {site_name} site...")
                turns[name].append(run(name, site, options.release))
        results = {k: sorted(v, key=lambda r: r.rate)[len(v) // 2] for k, v in turns.items()}
        print(f"\nThe {site_name} site")
        report(results)
        if "webmine" in results:
            right &= verify(results["webmine"], results.get("wget"))
    sys.exit(not right)


if __name__ == "__main__":
    main()
