"""The seeds of a Nutch command line. Unlike webmine's own, they must pass Nutch's filters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from webmine.cli.nutch.calls import Call
from webmine.cli.output import note
from webmine.errors import UsageError
from webmine.nutch.dmoz import read_dmoz
from webmine.nutch.filters import FILTERS, NutchFilter
from webmine.urls.rules import UrlRules
from webmine.urls.seeds import Seed, file_url, read_seeds
from webmine.utils.files import read_text, user_path
from webmine.utils.terminal import counted


def listed_seeds(sources: Iterable[str]) -> Iterator[Seed]:
    """In Nutch a path is always a seed list, so a user must hear if webmine crawls it instead."""
    for source in sources:
        for seed in read_seeds([source]):
            if seed.url.startswith("file:") and seed.url == file_url(user_path(source)):
                note(f"{source} is crawled as documents: a seed list must be plain text.")
            yield seed


def dmoz_seeds(call: Call, dump: str) -> Iterator[Seed]:
    arguments = call.arguments
    listed = "\n".join(map(read_text, arguments.values("-topicFile")))
    topics = arguments.values("-topic") + listed.split()
    adult = "-includeAdultMaterial" in arguments
    return read_dmoz(dump, topics, arguments.count("-subset") or 1, adult)


def accepted_seeds(call: Call, seeds: Iterator[Seed]) -> Iterable[Seed]:
    """The first is read now, so that a wrong path or rule leaves no empty crawl behind."""
    if "-noFilter" not in call.arguments and any(map(call.conf.rules, FILTERS)):
        seeds = _filtered(call, seeds)
    if (first := next(seeds, None)) is None:
        raise UsageError("There are no seeds: check the list, or -topic and -subset.")
    return chain([first], seeds)


def _filtered(call: Call, seeds: Iterator[Seed]) -> Iterator[Seed]:
    rules, judge = UrlRules(call.config), NutchFilter(call.config)
    accepted, rejected, example = 0, 0, ""
    for seed in seeds:
        if (verdict := judge(rules.normalize(seed.url))) is True:
            accepted += 1
            yield seed
        else:
            rejected, example = rejected + 1, example or f"{seed.url} by {verdict}"
    if rejected and not accepted:
        raise UsageError(f"The URL filters reject every seed ({example}): fix the rules.")
    if rejected:
        note(f"Injector: {counted(rejected, 'URL')} rejected by filters, such as {example}")
