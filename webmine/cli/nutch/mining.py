"""The commands that follow the rounds: links, ranks, duplicates and the index."""

from __future__ import annotations

from pathlib import Path

from webmine.cli.nutch.calls import Call, command
from webmine.cli.output import note
from webmine.cli.summaries import print_status
from webmine.errors import WebmineError
from webmine.nutch import paths
from webmine.store.database import CrawlDb
from webmine.store.metadata import nutch_state, set_nutch_flags
from webmine.store.ranks import has_unranked_pages
from webmine.store.segments import batch_states, require_finished
from webmine.store.sketches import count_marks


@command("invertlinks LINKDB SEGMENT...|-dir SEGMENTS", "-noFilter -noNormalize -force")
def invertlinks(call: Call) -> None:
    from webmine.graph import invert_links

    db = call.open(segments := call.segment_arguments(1))
    _require_parsed(db, list(paths.segments_in(db, segments)))
    paths.mark(call.arguments.positional[0], db, "linkdb")
    inversion = invert_links(db, call.config)
    note(f"Links inverted: {inversion.links:,}. Targets: {inversion.targets:,}.")


@command("analyze DB [ITERATIONS]")
def analyze(call: Call) -> None:
    """PageRank runs until it converges, so the iterations are only checked."""
    crawldb, *iterations = call.arguments.paths(1, 2)
    for text in iterations:
        call.arguments.whole(text, "ITERATIONS")
    _rank(call, call.open([crawldb]), feed_frontier=True)


@command("webgraph -webgraphdb DIR -segment SEGMENT|-segmentDir SEGMENTS", "-filter -normalize")
def webgraph(call: Call) -> None:
    segments = call.arguments.values("-segment") + call.arguments.values("-segmentDir")
    if not segments:
        raise call.arguments.error("No segment is named")
    paths.mark(_webgraphdb(call), call.open(segments), "webgraph")


@command("linkrank -webgraphdb DIR")
def linkrank(call: Call) -> None:
    _rank(call, call.open([_webgraphdb(call)]))


@command("scoreupdater -crawldb CRAWLDB -webgraphdb DIR")
def scoreupdater(call: Call) -> None:
    db = call.open([_webgraphdb(call), *call.arguments.values("-crawldb")])
    _rank(call, db, feed_frontier=True)


@command("dedup [CRAWLDB|SEGMENTS TMP|INDEXES]", "-group MODE", aliases=["solrdedup"])
def dedup(call: Call) -> None:
    from webmine.dedup.recluster import recluster_changed

    if (call.arguments.text("-group") or "none").lower() != "none":
        raise call.arguments.error("Duplicates are sought across all hosts, so -group must be none")
    db = call.open(_folders(call.arguments.paths(0, float("inf"))))
    recluster_changed(db, call.config)
    note(f"Deduplication: {count_marks(db).duplicates:,} documents marked as duplicates")
    # Nutch 0.7 deduplicates after it has indexed.
    if nutch_state(db).indexed:
        _index(call, db)


@command(
    "index [CRAWLDB] [-linkdb LINKDB] [SEGMENT...|-dir SEGMENTS|BATCH|-all]",
    "-deleteGone -noCommit -filter -normalize -nocrawldb -reindex",
    aliases=["solrindex", "clean", "solrclean", "merge"],
)
def index(call: Call) -> None:
    arguments = call.arguments
    words = arguments.positional + arguments.values("-linkdb") + arguments.values("-dir")
    # Nutch 0.8 to 1.2 name the index that they are to make first.
    made = words.pop(0) if len(words) > 1 and _is_new_folder(words[0]) else None
    folders = [word for word in words if "://" not in word and ("/" in word or Path(word).exists())]
    db = call.open(folders)
    named = paths.batches_among(db, folders) if folders else [w for w in words if "://" not in w]
    _require_parsed(db, named)
    _index(call, db)
    if made:
        paths.mark(made, db, "index")


def conclude(call: Call, db: CrawlDb, indexes: bool) -> None:
    """What follows the rounds of a whole crawl."""
    from webmine.crawl.postprocess import finish
    from webmine.graph import invert_links
    from webmine.store.stats import count_pages, crawl_status

    if not count_pages(db):
        reasons = ", ".join(crawl_status(db)["reasons"]) or "see `webmine status`"
        raise WebmineError(f"No page could be fetched ({reasons}): check the seeds.")
    indexes &= call.config["WEBMINE_INDEX"]
    indexed = finish(db, call.config.replace(WEBMINE_INDEX=indexes))
    if indexes:
        set_nutch_flags(db, "indexed")
    else:
        invert_links(db, call.config)
    print_status(crawl_status(db), indexed)


def _require_parsed(db: CrawlDb, batches: list[str]) -> None:
    """The work covers the whole crawl, but a user who names only unparsed batches missed a step."""
    named = batch_states(db, batches) if batches else {}
    if all(each.state in ("generated", "fetched") for each in named.values()):
        require_finished(named)


def _rank(call: Call, db: CrawlDb, feed_frontier: bool = False) -> None:
    from webmine.graph import rank

    ranking = rank(db, call.config, feed_frontier=feed_frontier)
    note(f"Pages ranked: {ranking.nodes:,}. Links: {ranking.edges:,}.")


def _index(call: Call, db: CrawlDb) -> None:
    from webmine.graph import rank_crawl, rerank_crawl, warning_if_too_large
    from webmine.search import index_crawl

    with warning_if_too_large():
        if has_unranked_pages(db):
            rank_crawl(db, call.config)
        else:
            # `linkrank` or `webmine rank` may have made them with other options than the crawl's.
            rerank_crawl(db, call.given)
    summary = index_crawl(db, call.config)
    set_nutch_flags(db, "indexed")
    note(f"Pages in the index: {summary.indexed:,}. Try: webmine search --name {db.name} WORDS")


def _webgraphdb(call: Call) -> str:
    call.arguments.paths(0)
    if folder := call.arguments.text("-webgraphdb"):
        return folder
    raise call.arguments.error("-webgraphdb is missing")


def _is_new_folder(word: str) -> bool:
    return Path(word).name.lower().startswith("index") and not Path(word).exists()


def _folders(words: list[str]) -> list[str]:
    """Leave out a Solr address, and the scratch folder that Nutch 0.7 names second."""
    folders = [word for word in words if "://" not in word]
    return folders[:1] + [word for word in folders[1:] if paths.read_marker(word)]
