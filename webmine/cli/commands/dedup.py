"""``webmine dedup``"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from webmine.cli.app import app, json_option, repeatable, with_config
from webmine.cli.crawl_options import no_index_option
from webmine.cli.output import echo, note, print_json
from webmine.config import Config
from webmine.errors import UsageError
from webmine.utils.terminal import printable

if TYPE_CHECKING:
    from webmine.dedup.review import Pair
    from webmine.store.database import CrawlDb

_MARKS = {"kept": ("[-{}-]", "red"), "duplicate": ("{{+{}+}}", "green")}
_SHOWN_PIECES = 40


@app.command()
@click.option(
    "--threshold",
    type=float,
    metavar="J",
    help="The Jaccard similarity that makes a duplicate, 0.1 to 1. [default: 0.9]",
)
@click.option("--exact", is_flag=True, help="Only the same main text (MD5) makes a duplicate.")
@click.option(
    "--sample",
    type=click.IntRange(0, 10_000),
    default=0,
    metavar="N",
    help="Show N pairs, with their differences marked. Alone, it changes nothing.",
)
@no_index_option
@json_option
@with_config
@repeatable
def dedup(config: Config, threshold: float | None, exact: bool, sample: int, as_json: bool) -> None:
    """Find the near-duplicates among the stored pages anew. Nothing is fetched or deleted.

    The crawl keeps to this threshold, or to the exact mode, when it goes on.

    \b
    Example:
      webmine dedup --threshold 0.8 --sample 5
      webmine dedup --exact
    """
    from webmine.crawl.saved_settings import with_saved_settings
    from webmine.dedup.lsh import LshParams
    from webmine.dedup.online import chosen_params, stored_params
    from webmine.dedup.recluster import recluster_all
    from webmine.dedup.review import sample_pairs
    from webmine.store import sketches as store
    from webmine.store.database import open_database

    if exact and threshold is not None:
        raise UsageError("The exact mode has no threshold: give --exact or --threshold, not both.")
    rule = chosen_params(config, LshParams())
    if exact or threshold is not None:
        rule = LshParams(exact=True) if threshold is None else LshParams(threshold)
    db = open_database(config)
    given, config = config, with_saved_settings(db, config)
    only_sample = sample and not exact and threshold is None
    if only_sample:
        rule, changed = stored_params(db, config), 0
    else:
        changed = recluster_all(db, config, rule)
    counts = store.count_marks(db)
    pairs = list(sample_pairs(db, sample))
    if as_json:
        shown = [
            pair._asdict() | {"pieces": [piece._asdict() for piece in pair.pieces]}
            for pair in pairs
        ]
        mode = {"threshold": rule.threshold, "exact": rule.exact}
        print_json(mode | counts._asdict() | {"changed": changed, "sample": shown})
    else:
        how = "exact copies" if rule.exact else f"threshold {rule.threshold:g}"
        echo(
            f"Pages: {counts.pages:,}. Duplicates: {counts.duplicates:,} ({how}). "
            f"Clusters: {counts.clusters:,}. Marks changed: {changed:,}."
        )
        for pair in pairs:
            _print_pair(pair)
    # Also where no mark has changed: an earlier run may have been stopped just here.
    if not only_sample:
        _refresh(db, config, given)


def _refresh(db: CrawlDb, config: Config, given: Config) -> None:
    """Both leave duplicates out. Neither is built here for the first time."""
    from webmine.graph import rerank_crawl, warning_if_too_large
    from webmine.search import index_crawl
    from webmine.store.index_state import is_indexed
    from webmine.store.ranks import top_ranks

    if top_ranks(db, limit=1):
        with warning_if_too_large():
            rerank_crawl(db, given)
            note("Updated the ranks.")
    if config["WEBMINE_INDEX"] and is_indexed(db):
        index_crawl(db, config)
        note("Updated the search index.")


def _print_pair(pair: Pair) -> None:
    likeness = "the same text" if pair.identical else f"similarity {pair.similarity:.3f}"
    echo(f"\nkept       {pair.kept}")
    echo(f"duplicate  {pair.duplicate}  ({likeness}{', rel=canonical' * pair.canonical})")
    words = []
    for only_in, text in pair.pieces[:_SHOWN_PIECES]:
        mark, colour = _MARKS[only_in] if only_in else ("{}", None)
        words.append(click.style(mark.format(printable(text)), fg=colour))
    if len(pair.pieces) > _SHOWN_PIECES:
        words.append("[… --json has the rest]")
    if words:
        click.echo(f"  {' '.join(words)}")
