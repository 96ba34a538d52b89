"""The commands that crawl: inject, generate, fetch, parse, updatedb, and all of them in rounds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from webmine import steps
from webmine.cli.nutch import mining
from webmine.cli.nutch.calls import Call, command
from webmine.cli.nutch.seeds import accepted_seeds, dmoz_seeds, listed_seeds
from webmine.cli.output import echo, note
from webmine.cli.summaries import tally_line
from webmine.config.nutch import PER_HOST_PROPERTIES
from webmine.config.nutch_folder import CRAWL_FILTER_FILE
from webmine.crawl.loss_guard import MassLossError
from webmine.crawl.plan import check_fields, with_logins
from webmine.crawl.postprocess import seed_error
from webmine.errors import UsageError, WebmineError
from webmine.nutch import paths
from webmine.store.batches import unfinished_rounds
from webmine.store.database import CrawlDb, find_database, open_database
from webmine.store.hosts import unpark
from webmine.store.metadata import nutch_state, set_nutch_flags
from webmine.store.segments import batch_states
from webmine.urls.seeds import Seed
from webmine.utils.terminal import counted

_DMOZ_FLAGS = "-topic TOPIC -topicFile FILE -subset N -includeAdultMaterial"
_DEFAULT_ROUNDS = 5


@command("admin DB -create")
def admin(call: Call) -> None:
    words = call.arguments.paths(1, 2)
    if words[1:] != ["create"] and (words[1:] or "-create" not in call.arguments):
        raise call.arguments.error("Only -create has a counterpart here")
    if paths.read_marker(words[0]):
        raise UsageError(f"{words[0]} exists already: name a new folder.")
    # Nutch 0.7 has no parse command.
    set_nutch_flags(_crawl_of(call, words[0]), "fetcher_parses", "old_dumps")


@command(
    "inject [CRAWLDB] SEEDS [-urlfile FILE] [-dmozfile FILE] [-overwrite] [-update]",
    f"{_DMOZ_FLAGS} -skew N -noDmozDesc -noFilter -noNormalize -filterNormalizeAll",
)
def inject(call: Call) -> None:
    arguments = call.arguments
    lists, dump = arguments.values("-urlfile"), arguments.text("-dmozfile")
    if lists or dump:
        folders = arguments.paths(0, 1)
    else:
        *folders, source = arguments.paths(1, 2)
        lists = [source]
    _recall_rules(call, folders[0] if folders else None)
    seeds = accepted_seeds(call, chain(listed_seeds(lists), dmoz_seeds(call, dump) if dump else ()))
    db = _crawl_of(call, folders[0]) if folders else open_database(call.config, create=True)
    _inject(call, db, seeds)


@command("dmozparser FILE [-subset N] [-topic TOPIC]", f"{_DMOZ_FLAGS} -skew N")
def dmozparser(call: Call) -> None:
    for seed in dmoz_seeds(call, call.arguments.paths(1)[0]):
        echo(seed.url)


@command(
    "generate [CRAWLDB SEGMENTS] [-topN N] [-adddays DAYS] [-maxNumSegments N]",
    "-numFetchers N -noFilter -noNorm -force -batchId ID",
)
def generate(call: Call) -> None:
    folders = call.arguments.paths(2 if call.arguments.positional else 0)
    db = call.open(folders[:1])
    for number in range(call.arguments.count("-maxNumSegments") or 1):
        batch = _generate(call, db, Path(folders[1]) if folders else None, first_round=not number)
        if batch.id:
            echo(str(Path(folders[1]) / batch.id) if folders else batch.id)
        elif number == 0:
            # Scripts end their loop of rounds on this exit code.
            raise WebmineError(f"0 records selected for fetching. {batch.why_empty}")
        else:
            break


@command(
    "fetch SEGMENT|BATCH|-all [-threads N]", "-resume -numTasks N -noParsing -parse -showThreadID"
)
def fetch(call: Call) -> None:
    call.override(CONCURRENT_REQUESTS=call.arguments.count("-threads"))
    db, batches = _batches(call)
    parses = call.conf.value("fetcher.parse").lower() == "true" or "-parse" in call.arguments
    parses = (parses or nutch_state(db).fetcher_parses) and "-noParsing" not in call.arguments
    for batch, folder in batches.items():
        _run(call, db, batch, folder, "fetch", *["parse"] * parses)


@command("parse SEGMENT|BATCH|-all", "-noFilter -noNormalize -resume -force")
def parse(call: Call) -> None:
    db, batches = _batches(call)
    for batch, folder in batches.items():
        _run(call, db, batch, folder, "parse")


@command("updatedb [CRAWLDB SEGMENT...|-dir SEGMENTS|BATCH|-all]", "-filter -normalize -force")
def updatedb(call: Call) -> None:
    words = call.arguments.positional
    if len(words) > 1 or "-dir" in call.arguments or (words and _is_path(words[0])):
        named = call.segment_arguments(1)
        db = call.open([words[0], *named])
        batches: dict[str, Path | None] = dict(paths.segments_in(db, named))
    else:
        db, batches = _batches(call, default="all")
    states = {each.id: each.state for each in batch_states(db).values() if each.id in batches}
    any_is_fetched = any(state != "generated" for state in states.values())
    error = None
    for batch, folder in batches.items():
        state = states[batch] if folder else None
        if state == "generated" and any_is_fetched:
            note(f"{folder} is not completely fetched: skipping it.")
            continue
        # Up to 0.9 the fetcher parsed, and nothing on the command line tells the version.
        if state == "fetched":
            note(f"{folder} is not parsed yet: parsing it first.")
            _run(call, db, batch, folder, "parse")
        try:
            _run(call, db, batch, folder, "updatedb")
        except MassLossError as kept:
            error = kept
    if error:
        raise error


@command(
    "crawl SEEDS [-dir DIR] [-depth ROUNDS] [-topN N] [-threads N] [-delay SECONDS]",
    "-solr URL -i -index -s SEEDS -size-fetchlist N -num-threads N -num-fetchers N -num-tasks N",
)
def crawl(call: Call) -> None:
    """Also reads bin/crawl's forms: ``-s SEEDS DIR ROUNDS`` and ``SEEDS DIR [SOLR] ROUNDS``."""
    arguments = call.arguments
    has_solr = len(arguments.positional) == 4 and "://" in arguments.positional[2]
    words = arguments.paths(1, 3 + has_solr)
    if has_solr:
        words = words[:2] + words[3:]
    if len(words) == 1:
        if "-s" in arguments:
            raise arguments.error("-s SEEDS needs DIR and ROUNDS after it")
        default = f"crawl-{datetime.now().astimezone():%Y%m%d%H%M%S}"
        sources, folder = words, Path(arguments.text("-dir") or default)
        rounds, indexes = arguments.count("-depth") or _DEFAULT_ROUNDS, True
        if call.conf.path and call.conf.file(CRAWL_FILTER_FILE):
            call.configure({"urlfilter.regex.file": CRAWL_FILTER_FILE})
    else:
        sources, folder = words[:-2] + arguments.values("-s"), Path(words[-2])
        rounds = arguments.whole(words[-1], "ROUNDS", least=-1)
        indexes = "-i" in arguments or "-index" in arguments
    if indexes:
        check_fields(call.config)
    call.override(
        CONCURRENT_REQUESTS=arguments.count("-threads", "-num-threads"),
        DOWNLOAD_DELAY=arguments.number("-delay"),
    )
    arguments.count("-topN", "-size-fetchlist")
    _recall_rules(call, folder / "crawldb")
    seeds = accepted_seeds(call, listed_seeds(sources)) if sources else ()
    db = _crawl_of(call, folder / "crawldb") if sources else call.open([folder / "crawldb"])
    if len(words) == 1:
        set_nutch_flags(db, "old_dumps")
    if sources:
        seeds = list(seeds)
        if any(seed.login for seed in seeds):
            call.config = with_logins(call.config, seeds)
        _inject(call, db, seeds)
    error = _rounds(call, db, folder / "segments", rounds)
    paths.mark(folder / "linkdb", db, "linkdb")
    mining.conclude(call, db, indexes)
    if error:
        raise error


def _rounds(call: Call, db: CrawlDb, parent: Path, rounds: int) -> WebmineError | None:
    """Return why the run counts as failed, although it was completed."""
    error, successes = None, []
    unpark(db)
    for batch in _batches_of_run(call, db, parent, rounds):
        successes.append(_run(call, db, batch, parent / batch, "fetch", "parse"))
        try:
            _run(call, db, batch, parent / batch, "updatedb")
        except MassLossError as kept:
            error = kept
    return error or (seed_error(db) if successes and not any(successes) else None)


def _batches_of_run(call: Call, db: CrawlDb, parent: Path, rounds: int) -> Iterator[str]:
    """A negative number of rounds runs until nothing is due."""
    for batch in unfinished_rounds(db):
        note(f"Finishing batch {batch} first.")
        yield batch
    for number in count() if rounds < 0 else range(rounds):
        generated = _generate(call, db, parent, first_round=not number)
        if not generated.id:
            note(f"No more URLs to fetch. {call.on_this_crawl(generated.why_empty)}")
            return
        yield generated.id


def _recall_rules(call: Call, crawldb: str | Path | None) -> None:
    """The seeds must pass the filters that the crawl has saved, if it exists."""
    if crawldb and paths.read_marker(crawldb):
        call.open([crawldb])
    elif not crawldb and find_database(call.config):
        call.open([])


def _crawl_of(call: Call, crawldb: str | Path) -> CrawlDb:
    if not paths.read_marker(crawldb):
        db = paths.create_crawl(call.config, crawldb, call.name)
        note(f"{crawldb} is crawl {db.name!r}: give other webmine commands --name {db.name}.")
    return call.open([crawldb])


def _inject(call: Call, db: CrawlDb, seeds: Iterable[Seed]) -> None:
    overwrite, update = "-overwrite" in call.arguments, "-update" in call.arguments
    new, known = steps.inject(db, call.config, seeds, overwrite=overwrite, update=update)
    note(f"Injector: {counted(new, 'new URL')}, {known:,} known before.")


def _generate(
    call: Call, db: CrawlDb, parent: Path | None, *, first_round: bool
) -> steps.GeneratedBatch:
    arguments = call.arguments
    caps = [(name, text) for name in PER_HOST_PROPERTIES if (text := call.conf.value(name))]
    per_host = arguments.whole(caps[0][1], caps[0][0], least=-1) if caps else 0
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    batch = steps.generate(
        db,
        call.config,
        top_n=arguments.count("-topN", "-size-fetchlist"),
        per_host=per_host if per_host > 0 else None,
        add_days=arguments.number("-adddays") or 0,
        batch=arguments.text("-batchId"),
        first_round=first_round,
    )
    if batch.id:
        note(f"Generator: generated batch id: {batch.id} containing {batch.size} URLs")
        if parent:
            paths.mark_segment(parent / batch.id, db, batch.id)
    return batch


def _batches(call: Call, default: str | None = None) -> tuple[CrawlDb, dict[str, Path | None]]:
    """Read a segment's path, or Nutch 2's batch id or -all."""
    words = call.arguments.paths(0 if default or "-all" in call.arguments else 1, 1)
    if words and _is_path(words[0]):
        return (db := call.open(words)), dict(paths.segments_in(db, words))
    return call.open([]), {words[0] if words else "all": None}


def _is_path(word: str) -> bool:
    return "/" in word or Path(word).is_dir()


def _run(call: Call, db: CrawlDb, batch: str, folder: Path | None, *names: str) -> int:
    """Take these steps, and return how many visits went well in them all."""
    successes = 0
    for name in names:
        tally = getattr(steps, name)(call.config, batch)
        note(f"{name} {batch}: {tally_line(tally)}.")
        if folder:
            paths.mark_segment(folder, db, batch)
        successes += tally.successes
    return successes
