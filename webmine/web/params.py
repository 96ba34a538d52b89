"""Query parameters of the search site, and the links that are built from them."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import request
from werkzeug.exceptions import BadRequest, NotFound

from webmine.errors import WebmineError
from webmine.language.codes import language_code
from webmine.search.query import QUOTES, narrowed
from webmine.search.results import MATCHES, RANKS, Hit, Match, Rank, Results, Sort
from webmine.store.database import database_errors
from webmine.web.site import current_site, split_names

MAX_LIMIT = 1000
MAX_DEPTH = 10_000

_Choice = TypeVar("_Choice", bound=str)
_PART = re.compile(rf"[()]|(?:[^\s{QUOTES}()]|[{QUOTES}][^{QUOTES}]*[{QUOTES}]?)+")
_FILTER = re.compile(f"(lang|site|type):([^{QUOTES}]+)", re.IGNORECASE)
_FILTERS_SHOWN = 10
_FACETS = {"lang": "language", "site": "site", "type": "type"}


@dataclass(frozen=True)
class SearchParams:
    """The parameters of a search request. The fields have the parameters' names."""

    q: str = ""
    match: Match = "auto"
    rank: Rank | None = None
    """None: hybrid on the search page if the crawl has vectors, and else combined."""
    sort: Sort = "score"
    limit: int = 10
    offset: int = 0
    per_host: int | None = None
    crawl: str = ""

    @classmethod
    def from_request(cls) -> SearchParams:
        """Read the current request's parameters, by their own or by Nutch's names."""
        query, language = parameter("q", "query"), parameter("lang")
        if query and re.fullmatch(r"[A-Za-z]{2,3}(-[A-Za-z]{2})?", language):
            # Older crawls tell zh-cn from zh-tw.
            code = language if language.lower().startswith("zh-") else language_code(language)
            query = narrowed(query, "lang", code)
        limit = number("limit", "hitsPerPage", "count", most=MAX_LIMIT)
        limit = cls.limit if limit is None else limit
        # A program can always ask for the search page's own order.
        rank = parameter("rank").lower()
        has_rank = rank and (
            current_site().shows_tools or (rank == "hybrid" and _is_for_programs())
        )
        return cls(
            q=query,
            match=_choice("match", MATCHES, "all" if _is_for_programs() else cls.match),
            # Nutch's clients send a sort field of their own.
            sort="date" if parameter("sort").lower() == "date" else "score",
            rank=_choice("rank", RANKS, "combined") if has_rank else None,
            limit=limit,
            offset=number("offset", "start", most=MAX_DEPTH - limit) or 0,
            per_host=number("per_host", "hitsPerDup", "hitsPerSite", most=MAX_DEPTH),
            crawl=",".join(split_names(request.args.getlist("crawl"))),
        )

    @classmethod
    def salvaged(cls) -> SearchParams:
        """Return the query and crawls of a request that failed, so that it can be tried again."""
        names = split_names(request.args.getlist("crawl"))
        try:
            with suppress(WebmineError), database_errors():
                names = names and current_site().crawls(names)
        except NotFound:
            names = []
        return cls(parameter("q", "query"), crawl=",".join(names))

    @property
    def crawls(self) -> list[str]:
        return current_site().crawls(split_names([self.crawl]))

    @cached_property
    def ranks(self) -> list[Rank]:
        """The rankings on offer, the search page's usual one first."""
        by_words = [rank for rank in RANKS if rank != "hybrid"]
        has_vectors = current_site().searcher(split_names([self.crawl])).has_vectors()
        return ["hybrid", *by_words] if has_vectors else list(by_words)

    @property
    def ranking(self) -> Rank:
        return self.rank or ("combined" if _is_for_programs() else self.ranks[0])

    def search(self, explain: bool = False) -> Results:
        searcher = current_site().searcher(split_names([self.crawl]))
        results = searcher.search(
            self.q,
            match=self.match,
            rank=self.ranking,
            limit=self.limit,
            offset=self.offset,
            per_host=self.per_host,
            explain=explain,
            sort=self.sort,
        )
        # Paging, reordering and a feed reader's visits are no new searches.
        is_new = not self.offset and self.sort == "score" and (not self.rank or _is_for_programs())
        if is_new and request.path != "/opensearch":
            found = results.total
            if found and any(note.kind == "widened" for note in results.notes):
                # Hits for other words, or for fewer, would hide from editors what is missing.
                found = searcher.search(self.q, limit=0).total
            for db in searcher.dbs:
                current_site().query_log.add(db, self.q, found)
        return results

    def parameters(self, **changes: Any) -> dict[str, Any]:
        """Return those that differ from their default. Any change leads to the first page."""
        if changes:
            changes.setdefault("offset", 0)
        if changes.get("rank") and changes["rank"] == self.ranks[0]:
            changes["rank"] = None
        other = replace(self, **changes)
        values = ((each, getattr(other, each.name)) for each in fields(other))
        return {each.name: value for each, value in values if value != each.default}

    def link(self, page: str = "search", **changes: Any) -> str:
        parameters = self.parameters(**changes)
        if page == "opensearch":
            # A feed's default is "all", and the search page's is "auto".
            parameters.pop("match", None)
            match = changes.get("match", self.match)
            parameters |= {} if match == "all" else {"match": match}
            parameters |= {"rank": "hybrid"} if self.ranking == "hybrid" else {}
        return address(page, **parameters)

    def hit_link(self, page: str, hit: Hit, **more: str) -> str:
        """Link to a hit's cached, explain or anchors page, which leads back to this search."""
        return address(page, url=hit.url, **{"in": hit.crawl}, **self.parameters(), **more)

    def next_link(self, results: Results, page: str = "search") -> str | None:
        more = results.has_more and 0 < self.limit <= (MAX_DEPTH - self.offset) // 2
        return self.link(page, offset=self.offset + self.limit) if more else None

    def filters(self) -> dict[tuple[str, str], str]:
        """Return each (facet, value) that narrows the whole query, with the query without it."""
        parts, depth, found = list(_PART.finditer(self.q)), 0, {}
        for at, part in enumerate(parts):
            depth = max(0, depth + (part[0] == "(") - (part[0] == ")"))
            around = [each[0] for each in parts[max(at - 1, 0) : at + 2]]
            if not depth and "OR" not in around and (term := _FILTER.fullmatch(part[0])):
                rest = f"{self.q[: part.start()].rstrip()} {self.q[part.end() :].lstrip()}".strip()
                found[_FACETS[term[1].lower()], term[2]] = rest
                if len(found) == _FILTERS_SHOWN:
                    break
        return found


def _is_for_programs() -> bool:
    return request.path.startswith(("/api/", "/opensearch"))


def address(page: str, **parameters: Any) -> str:
    """Return a relative URL. All pages are at the site's root, so it works behind any proxy."""
    query = urlencode({key: value for key, value in parameters.items() if value != ""}, safe=":/,")
    return f"{page}?{query}" if query else page


def parameter(*names: str) -> str:
    """Return the first non-empty parameter. OpenSearch clients send unused ones empty."""
    given = request.args
    return next(filter(None, [given[name].strip() for name in names if name in given]), "")


def number(*names: str, most: int) -> int | None:
    for name in names:
        if text := parameter(name):
            if not re.fullmatch("[0-9]{1,12}", text) or int(text) > most:
                raise BadRequest(f"{name} must be a whole number from 0 to {most:,}.")
            return int(text)
    return None


def flag(name: str) -> bool:
    return _choice(name, ("true", "false", "1", "0"), "false") in ("true", "1")


def _choice(name: str, choices: tuple[_Choice, ...], default: _Choice) -> _Choice:
    text = parameter(name).lower() or default
    for choice in choices:
        if choice == text:
            return choice
    raise BadRequest(f"{name} must be one of {', '.join(choices)}.")
