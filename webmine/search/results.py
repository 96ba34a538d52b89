"""What a search returns. All text is plain: each front escapes it in its own way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Literal, get_args

Match = Literal["all", "any", "auto"]
Rank = Literal["combined", "text", "pagerank", "hits", "proximity", "hybrid"]
Sort = Literal["score", "date"]
MATCHES: tuple[Match, ...] = get_args(Match)
RANKS: tuple[Rank, ...] = get_args(Rank)
SORTS: tuple[Sort, ...] = get_args(Sort)


@dataclass(frozen=True)
class Factor:
    """One summand of a score. *parts* are the figures that it was worked out from."""

    name: str
    value: float
    detail: str = ""
    parts: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class FacetValue:
    """*query* is the search narrowed to this value."""

    value: str
    count: int
    query: str


@dataclass(frozen=True)
class Note:
    """A sentence for the searcher about how far the results can be trusted."""

    kind: Literal["capped", "estimated", "partial", "query", "ranking", "synonym", "widened"]
    text: str


@dataclass
class Hit:
    """One search result."""

    url: str
    title: str
    snippet: str
    score: float
    crawl: str = ""
    host: str = ""
    language: str = ""
    type: str = ""
    """A short name, such as "html" or "pdf"."""
    date: datetime | None = None
    noarchive: bool = False
    highlights: list[tuple[int, int]] = field(default_factory=list)
    """Start and end of each match in the snippet, in code points."""
    title_highlights: list[tuple[int, int]] = field(default_factory=list)
    more_from_site: str | None = None
    """If hits of this host were left out, the query that lists them with ``per_host=0``."""
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The values of the user's own fields."""
    explanation: list[Factor] | None = None
    """If asked for: factors whose values add up to the score."""
    published: datetime | None = None
    passage_url: str | None = None
    """In the hybrid ranking: the URL with the anchor of the snippet's heading or PDF page."""
    headings: list[str] = field(default_factory=list)
    """In the hybrid ranking: the headings above the snippet, outermost first."""
    pinned: bool = False
    """Whether an editor has put it first for this query."""

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "date": self.date and self.date.isoformat(),
            "published": self.published and self.published.isoformat(),
            "explanation": None
            if self.explanation is None
            else list(map(asdict, self.explanation)),
        }


@dataclass
class Results:
    """One page of search results, with the total, facets and notes."""

    query: str
    total: int = 0
    """Matching pages, those left out by the limit for each host included."""
    total_is_exact: bool = True
    hits: list[Hit] = field(default_factory=list)
    offset: int = 0
    has_more: bool = False
    """Whether a next page exists. With a limit for each host, the total cannot tell."""
    match: Match = "all"
    rank: Rank = "combined"
    facets: dict[str, list[FacetValue]] = field(default_factory=dict)
    """By "language", "site" and "type", the commonest value first."""
    notes: list[Note] = field(default_factory=list)
    suggestion: str | None = None
    """If little or nothing matched: a respelled query that matches more."""
    any_total: int = 0
    """If nothing has all the words: about how many pages ``match="any"`` finds."""
    seconds: float = 0.0
    sort: Sort = "score"
    searched: str | None = None
    """If ``match="auto"`` respelled or completed the query: what it searched for."""

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "hits": [hit.as_json() for hit in self.hits],
            "facets": {name: [{**vars(v)} for v in each] for name, each in self.facets.items()},
            "notes": list(map(asdict, self.notes)),
        }


def segments(text: str, highlights: list[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Cut *text* into pieces, each with whether it is highlighted."""
    at = 0
    for start, end in highlights:
        if start > at:
            yield text[at:start], False
        yield text[start:end], True
        at = end
    if at < len(text):
        yield text[at:], False
