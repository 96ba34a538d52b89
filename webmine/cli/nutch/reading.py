"""The commands that look inside: readdb, readlinkdb, readseg, mergesegs and the checkers."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from webmine.cli.dumps import write_dump
from webmine.cli.nutch.calls import Call, command
from webmine.cli.output import echo
from webmine.errors import UsageError
from webmine.nutch import crawldb, linkdb, paths, webtable
from webmine.nutch.datum import Status
from webmine.nutch.segments import PARTS, SegmentReader, listing
from webmine.store.database import CrawlDb
from webmine.store.metadata import nutch_state
from webmine.store.segments import list_segments, merge_batches
from webmine.urls.normalize import SCHEMES, normal_form, resolve
from webmine.urls.rules import UrlRules
from webmine.utils.files import decode_text

_FORMATS = {"normal": "text", "csv": "csv", "json": "json"}
_READDB_MODES = ("-stats", "-url", "-pageurl", "-topN", "-toppages", "-dump", "-dumppageurl")


@command(
    "readdb [CRAWLDB] -stats [-sort] | -url URL | -topN N OUT [MIN] | -dump OUT "
    "[-format FORMAT] [-status STATUS] [-regex REGEX] [-retry N] [-sample SHARE]",
    "-content -headers -links -text -pageurl URL -toppages N -dumppageurl -linkurl URL -dumplinks",
)
def readdb(call: Call) -> None:
    arguments = call.arguments
    if not any(mode in arguments for mode in (*_READDB_MODES, "-linkurl", "-dumplinks")):
        raise arguments.error("Say what to read")
    words = arguments.paths(0, 2 if "-topN" in arguments else 1)
    db, config = call.open(words[:1]), call.config
    if "-stats" in arguments:
        data = crawldb.RecordSelection().read(db, config)
        figures = crawldb.statistics(data, by_host="-sort" in arguments)
        write_dump(
            crawldb.statistics_lines(words[0], figures)
            if words
            else webtable.statistics_lines(figures)
        )
    if url := arguments.text("-url", "-pageurl"):
        datum = crawldb.find_datum(db, config, url)
        if datum and not words:
            write_dump(row for _, row in webtable.rows(db, [datum], _extras(call)))
        else:
            write_dump([crawldb.url_text(url, datum)])
    if count := arguments.count("-topN", "-toppages"):
        least = arguments.real(words[1], "MIN") if words[1:] else None
        best = crawldb.best(crawldb.RecordSelection(min_score=least).read(db, config), count)
        out = next(iter(arguments.values("-topN")[1:]), None)
        _write(crawldb.best_lines(best), out, _part_name(call, db))
    if "-dump" in arguments or "-dumppageurl" in arguments:
        _write(_dump(call, db, one_table=not words), arguments.text("-dump"), _part_name(call, db))
    if url := arguments.text("-linkurl"):
        write_dump([linkdb.url_text(linkdb.inlinks_of(db, config, url)[1])])
    if "-dumplinks" in arguments:
        write_dump(linkdb.dump(db, call.config))


def _dump(call: Call, db: CrawlDb, *, one_table: bool) -> Iterator[str]:
    arguments = call.arguments
    kind = _FORMATS.get((arguments.text("-format") or "normal").lower())
    if kind is None:
        raise arguments.error(f"-format must be one of {', '.join(_FORMATS)}")
    sample = arguments.number("-sample")
    data = crawldb.RecordSelection(
        statuses=tuple(map(Status.named, arguments.values("-status"))),
        regex=arguments.text("-regex"),
        retries=arguments.count("-retry", least=0) or 0,
        sample=1 if sample is None else sample,
    ).read(db, call.config)
    if one_table and kind == "text":
        return webtable.dump(db, data, _extras(call))
    return crawldb.dump(data, kind)


def _extras(call: Call) -> list[str]:
    return [extra for extra in webtable.EXTRAS if f"-{extra}" in call.arguments]


@command("readlinkdb LINKDB -dump OUT [-regex REGEX] | -url URL")
def readlinkdb(call: Call) -> None:
    arguments = call.arguments
    if "-dump" not in arguments and "-url" not in arguments:
        raise arguments.error("Say what to read")
    db = call.open(arguments.paths(1))
    if url := arguments.text("-url"):
        write_dump([linkdb.url_text(linkdb.inlinks_of(db, call.config, url)[1])])
    if "-dump" in arguments:
        links = linkdb.dump(db, call.config, arguments.text("-regex"))
        _write(links, arguments.text("-dump"), _part_name(call, db))


@command(
    "readseg (-list|-dump|-get) SEGMENT...|-dir SEGMENTS [OUT|URL] "
    + " ".join(f"[-no{part}]" for part in PARTS),
    "-recode",
    aliases=["segread"],
)
def readseg(call: Call) -> None:
    arguments = call.arguments
    words, named, last = arguments.positional, call.segment_arguments(0), None
    if "-get" in arguments:
        last = arguments.paths(1 if "-dir" in arguments else 2, float("inf"))[-1]
        named.remove(last)
    elif "-dump" in arguments and named[1:] and words and not paths.read_marker(words[-1]):
        last = named.pop(len(words) - 1)
    elif "-dump" not in arguments and "-list" not in arguments:
        raise arguments.error("Say what to read")
    db = call.open(named)
    batches = list(paths.segments_in(db, named))
    reader = SegmentReader(db, call.config, batches, [p for p in PARTS if f"-no{p}" in arguments])
    if "-get" in arguments:
        write_dump([reader.get(last or "")])
    elif "-dump" in arguments:
        _write(reader.dump(), last, "dump")
    else:
        write_dump(listing(list_segments(db, batches)))


@command("mergesegs OUT SEGMENT...|-dir SEGMENTS [-slice N]", "-filter -normalize")
def mergesegs(call: Call) -> None:
    named = call.segment_arguments(1)
    db, parent = call.open(named), Path(call.arguments.positional[0])
    if paths.read_marker(parent):
        raise call.arguments.error(
            f"{parent} is part of a crawl, and OUT must be a folder of its own"
        )
    batches, size = list(paths.segments_in(db, named)), call.arguments.count("-slice") or 0
    parent.mkdir(parents=True, exist_ok=True)
    for batch in merge_batches(db, batches, size):
        paths.mark_segment(parent / batch, db, batch)
        echo(str(parent / batch))


@command("filterchecker -stdin", "-allCombined", aliases=["urlfilterchecker"])
def filterchecker(call: Call) -> None:
    rules = UrlRules(call.config)
    for line, url in _typed_urls(call):
        echo(f"+{line}" if url and not rules.rejection(url) else f"-{line}")


@command("normalizerchecker -stdin", aliases=["urlnormalizerchecker"])
def normalizerchecker(call: Call) -> None:
    rules = UrlRules(call.config)
    for _, url in _typed_urls(call):
        echo(normal_form(rules.normalize(url)) if url else "")


def _typed_urls(call: Call) -> Iterator[tuple[str, str | None]]:
    for raw in call.arguments.positional or (decode_text(each) for each in sys.stdin.buffer):
        if line := raw.strip():
            try:
                url = resolve(line)
            except ValueError:
                url = ""
            yield line, url if url.startswith(SCHEMES) else None


def _part_name(call: Call, db: CrawlDb) -> str:
    """Pipelines name the file as their version of Nutch did, which the first command gives away."""
    usual = "part-00000" if nutch_state(db).old_dumps else "part-r-00000"
    return str(call.config["WEBMINE_NUTCH_PART_NAME"] or usual)


def _write(pieces: Iterable[str], out: str | None, name: str) -> None:
    """Write into the folder *out*. An earlier dump there is replaced; nothing else ever is."""
    if out is None:
        write_dump(pieces)
        return
    folder = Path(out)
    is_new = not folder.exists()
    if not is_new and (folder.is_file() or any(each.name != name for each in folder.iterdir())):
        raise UsageError(f"{out} exists and is no earlier dump: name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        write_dump(pieces, folder / name)
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
