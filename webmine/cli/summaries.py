"""How a crawl and its runs are shown."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from webmine.cli.output import echo, print_json, print_table
from webmine.utils.terminal import counted

if TYPE_CHECKING:
    from webmine.crawl.postprocess import Summary
    from webmine.crawl.stats import CrawlStats
    from webmine.store.left_out import LeftOut

_LANGUAGES_SHOWN = 8
_PARKED_SHOWN = 10
_WARNINGS_SHOWN = 5
# A summary counts a crawl of this many URLs, and of so many more for each page of the run.
_URLS_COUNTED = 50_000
_URLS_COUNTED_A_PAGE = 200


def print_summary(summary: Summary, as_json: bool = False, *, fetches: bool = True) -> None:
    from webmine.store.left_out import mostly_left_out
    from webmine.store.stats import crawl_status, estimate_urls, estimated_status

    db, tally = summary.db, summary.stats
    most = _URLS_COUNTED + _URLS_COUNTED_A_PAGE * (tally.pages + tally.unchanged)
    is_counted = as_json or estimate_urls(db) <= most
    status = crawl_status(db) if is_counted else estimated_status(db)
    left_out = mostly_left_out(db, with_traps="trap" in status["reasons"]) if is_counted else []
    if as_json:
        status["mostly_left_out"] = [each._asdict() for each in left_out]
        run = {"pages": tally.pages, "unchanged": tally.unchanged, "errors": tally.errors}
        run_figures = run | {"seconds": round(summary.seconds, 2)}
        print_json(status | {"indexed": summary.indexed, "run": run_figures})
        return
    if tally.pages or tally.unchanged or tally.reasons:
        echo(f"This run: {tally_line(tally)}, in {summary.seconds:,.1f} s.")
    elif fetches and not (summary.limit_reached or summary.error or status["parked"]):
        echo("Nothing is due: --refresh fetches every page again.")
    if summary.limit_reached and (not is_counted or status["queued"]):
        echo("The page limit is reached: a higher --max-pages goes on from here.")
    print_status(status, summary.indexed)
    if not is_counted:
        echo("`webmine status` also counts duplicates, languages, the queue and what was left out.")
    for each in left_out[:_WARNINGS_SHOWN]:
        echo(_warning(each))
    if len(left_out) > _WARNINGS_SHOWN:
        echo(f"So was most of {len(left_out) - _WARNINGS_SHOWN:,} more hosts: --json lists them.")


def _warning(left: LeftOut) -> str:
    from webmine.frontier.outcome import TRAP_ADVICE

    causes, advice = [], []
    if left.duplicates:
        causes.append(f"{left.duplicates:,} of its {left.pages:,} pages are duplicates")
        advice.append("`webmine dedup --sample 5` shows pairs, and --exclude skips needless URLs.")
    if left.traps:
        causes.append(f"trap detection cut {counted(left.traps, 'URL')}")
        advice.append(TRAP_ADVICE)
    return (
        f"Warning: most of {left.host or 'the local files'} was left out: {', and '.join(causes)}, "
        f"such as {left.example}. {' '.join(advice)}"
    )


def tally_line(tally: CrawlStats) -> str:
    parts = [counted(tally.pages, "page")]
    if tally.unchanged:
        parts.append(f"{tally.unchanged:,} unchanged")
    return ", ".join([*parts, counted(tally.errors, "error")])


def print_status(status: Mapping[str, Any], indexed: int | None = None) -> None:
    languages = list(status.get("languages", {}).items())
    if rest := languages[_LANGUAGES_SHOWN:]:
        languages[_LANGUAGES_SHOWN:] = [("others", sum(count for _, count in rest))]
    rows = {
        "Crawl": status["name"],
        "Pages": f"{status['pages']:,} from {counted(status['hosts'], 'host')}",
        "Duplicates": "duplicates" in status and f"{status['duplicates']:,}",
        "Indexed": None if indexed is None else f"{indexed:,}",
        "Languages": _counts(dict(languages)),
        "Queued": "queued" in status
        and f"{status['queued']:,} of {counted(status['urls'], 'known URL')}",
        "In batches": _in_batches(status.get("states", {})),
        "Left out": _counts(status.get("reasons", {})),
    }
    print_table(None, [(label, value) for label, value in rows.items() if value])
    for host in status["parked"][:_PARKED_SHOWN]:
        echo(f"Parked: {host['host']}: {host['reason']} ({host['detail']})")
    if len(status["parked"]) > _PARKED_SHOWN:
        echo("More hosts are parked: `webmine status --json` lists up to 100.")
    for problem in status["problems"] if indexed is None else ():
        echo(f"Problem: {problem}")
    if workers := status["workers"]:
        echo()
        columns = ("machine", "pid", "hosts", "pages", "rate")
        rows_of_workers = [[each[column] for column in columns] for each in workers]
        print_table(("Worker on", "Process", "Hosts", "Pages", "Pages/s"), rows_of_workers)


def _in_batches(states: Mapping[str, int]) -> str:
    from webmine.frontier.url_record import NEXT_STEP

    waiting = ((states[state], step) for state, step in NEXT_STEP.items() if states.get(state))
    return ", ".join(f"{count:,} for `webmine {step} all`" for count, step in waiting)


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
