"""Gathers results from their sources, and turns them into estimates that are ready for JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.size import estimators
from webmine.size.endpoints import Endpoint
from webmine.size.estimators import Estimate
from webmine.size.files import SavedResults, query_key, read_hit_counts, read_results
from webmine.size.keys import PageKeys
from webmine.size.vocabulary import MIN_PAGES, DocumentFrequencies, matching, page_text
from webmine.store.database import open_database
from webmine.store.pages import PageSelection, select_pages, select_urls

OVERLAP_ASSUMPTIONS = (
    "The two sources hold pages independently of each other. Engines and crawlers favour the "
    "same well-linked pages, which makes the estimate a lower bound.",
    "Every page is equally likely to be held, and each list has all of its source's matches.",
    "The web did not change between the two lists, and one page has one canonical URL.",
    "The interval covers sampling error only, not a failure of these assumptions.",
)
INDEX_ASSUMPTIONS = (
    "Words are as frequent in the engine's index as in the crawl.",
    "The engine's hit counts are true, are for this language, and are for the word as written.",
    "The interval covers the disagreement between words, not a bias that all of them share.",
)
SCALE_ASSUMPTION = "The first source covers all pages as well as it covers those compared."

_CRAWL = "crawl:"
_PROBES = 30
_SMALL_OVERLAP = 8


@dataclass
class Study:
    """A size study: the settings and queries that its estimates share."""

    config: Config
    language: str | None = None
    queries: Sequence[str] = ()
    limit: int = 1000
    exact_urls: bool = False
    progress: Callable[[str], None] = lambda _: None

    def overlap(self, sources: Sequence[str], index: Estimate | None = None) -> dict[str, Any]:
        """Estimate how many pages the two sources drew from; given the size of the first one's
        *index*, also how many pages there are in all.
        """
        names, (first, second), notes = self._gather(sources)
        if "" in first or "" in second:
            first, second = ({"": set().union(*each.values())} for each in (first, second))
        elif lone := sorted(first.keys() ^ second.keys()):
            notes.append(f"Left out {len(lone):,} queries of one source only, first {lone[0]!r}.")
        queries = sorted(first.keys() & second.keys())
        if not queries:
            raise WebmineError("The sources share no query: put the same queries to both.")
        a, b = (set().union(*(each[query] for query in queries)) for each in (first, second))
        both = len(a & b)
        if not both:
            raise WebmineError(
                f"The sources have no page in common ({len(a):,} and {len(b):,} URLs), so there "
                "is no estimate: use more results, or rarer query words (--suggest)."
            )
        if both < _SMALL_OVERLAP:
            notes.append(f"An overlap of {both} gives only a rough estimate: use more queries.")
        if both == min(len(a), len(b)):
            notes.append("One source holds all of the other: they may not be independent.")
        size = estimators.capture_recapture(len(a), len(b), both)
        found: dict[str, Any] = {
            "first": {"source": names[0], "urls": len(a), "coverage": both / len(b)},
            "second": {"source": names[1], "urls": len(b), "coverage": both / len(a)},
            "overlap": both,
            **size.rounded(),
            "confidence": estimators.CONFIDENCE,
            "queries": [
                {
                    "query": query,
                    "first": len(first[query]),
                    "second": len(second[query]),
                    "overlap": len(first[query] & second[query]),
                }
                for query in queries
                if query
            ],
            "notes": notes,
            "assumptions": list(OVERLAP_ASSUMPTIONS),
        }
        if index:
            factor = Estimate(*((each or 0) / len(a) for each in size))
            found["web"] = estimators.scaled(index, factor).rounded()
            found["assumptions"] = [*OVERLAP_ASSUMPTIONS, SCALE_ASSUMPTION]
        return found

    def index_size(self, source: str) -> tuple[Estimate, dict[str, Any]]:
        """Estimate an engine's size from its hit counts, saved in a file or asked for now."""
        counts = {} if _is_endpoint(source) else read_hit_counts(source)
        vocabulary = self.vocabulary()
        if not counts:
            endpoint = Endpoint(self.config, source, self.language)
            source = endpoint.name
            counts = self._hit_counts(endpoint, vocabulary.probes(_PROBES))
        pages = vocabulary.frequencies(list(counts))
        usable = {word: hits for word, hits in counts.items() if hits and pages[word] >= MIN_PAGES}
        if not usable:
            raise WebmineError(
                f"No word from {source} has hits and is on {MIN_PAGES} pages of the crawl: "
                "use commoner words of its language."
            )
        sizes = {word: hits * vocabulary.pages / pages[word] for word, hits in usable.items()}
        size = estimators.median_estimate(list(sizes.values()))
        notes = ["An interval needs six words or more."] if size.low is None else []
        if unused := [word for word in counts if word not in usable]:
            notes.append(
                f"Left out {len(unused):,} words with no hits or on fewer than {MIN_PAGES} pages "
                f"of the crawl, first {unused[0]!r}."
            )
        return size, {
            "source": source,
            **size.rounded(),
            "confidence": estimators.CONFIDENCE,
            "reference_pages": vocabulary.pages,
            "words": [
                {"word": word, "hits": counts[word], "pages": pages[word], "estimate": round(each)}
                for word, each in sizes.items()
            ],
            "notes": notes,
            "assumptions": list(INDEX_ASSUMPTIONS),
        }

    def vocabulary(self) -> DocumentFrequencies:
        return DocumentFrequencies(open_database(self.config), self.language)

    def _hit_counts(self, endpoint: Endpoint, words: list[str]) -> dict[str, int]:
        counts = {}
        for word in words:
            found, total, unresponsive = endpoint.search(f'"{word}"', limit=1)
            if unresponsive and not found:
                raise WebmineError(
                    f"{endpoint.name} has unresponsive engines ({'; '.join(unresponsive[:5])}): "
                    "ask more slowly with --delay."
                )
            self.progress(f"{endpoint.name}: {word}: {'no count' if total is None else total}")
            counts[word] = total
        if words and all(total is None for total in counts.values()):
            raise WebmineError(f"{endpoint.name} gives no hit counts: note them in a file instead.")
        return {word: total or 0 for word, total in counts.items()}

    def _gather(
        self, sources: Sequence[str]
    ) -> tuple[list[str], list[dict[str, set[str]]], list[str]]:
        saved = {each: read_results(each) for each in sources if _is_file(each)}
        # Beside a file, a live source is asked the file's queries.
        queries = list(self.queries) or [q for each in saved.values() for q in each.urls if q]
        if not queries and any(map(_is_endpoint, sources)):
            raise UsageError("A search engine needs queries: give --queries FILE or --query WORD.")
        key, wanted = PageKeys(self.config, self.exact_urls), set(map(query_key, queries))
        names, keyed, notes = [], [], []
        for source in sources:
            if source in saved:
                results = saved[source]
                if self.language:
                    notes.append(f"{source} is taken to hold {self.language!r} pages only.")
            elif _is_endpoint(source):
                endpoint = Endpoint(self.config, source, self.language)
                source, results = endpoint.name, self._ask(endpoint, queries)
            else:
                results = self._match(source.removeprefix(_CRAWL), queries)
            chosen = [query for query in results.urls if not query or query in wanted]
            keyed.append({query: set(map(key, results.urls[query])) for query in chosen})
            names.append(source)
            notes += results.notes
        return names, keyed, notes

    def _ask(self, endpoint: Endpoint, queries: Sequence[str]) -> SavedResults:
        urls, cut, failures = {}, [], {}
        for query in queries:
            answer = endpoint.search(query, self.limit)
            self.progress(f"{endpoint.name}: {query}: {len(answer.urls):,} results")
            if answer.unresponsive:
                failures[query] = answer.unresponsive
                if not answer.urls:
                    continue
            urls[query_key(query)] = answer.urls
            if (answer.total or 0) > len(answer.urls) or (
                answer.total is None and len(answer.urls) == self.limit
            ):
                cut.append(query)
        note = (
            f"{endpoint.name} has more results than were read for {len(cut):,} of the queries, "
            "which biases the estimate: use rarer words (--suggest) or a higher --limit."
        )
        notes = [note] if cut else []
        if failures:
            engines = "; ".join(sorted(set(chain(*failures.values())))[:5])
            cause = f"{endpoint.name} had unresponsive engines ({engines})"
            advice = "ask more slowly with --delay, or choose others with ?engines="
            if not urls:
                raise WebmineError(f"{cause} for every query: {advice}.")
            left_out = sum(query_key(query) not in urls for query in failures)
            notes.append(
                f"{cause} for {len(failures):,} of the queries. The {left_out:,} with no result "
                f"are left out, and the others may lack results: {advice}."
            )
        return SavedResults(urls, notes)

    def _match(self, name: str, queries: Sequence[str]) -> SavedResults:
        # Duplicates stay in: two crawls may each have kept another page of a cluster.
        db = open_database(self.config, name)
        selection = PageSelection((self.language,) if self.language else ())
        if not queries:
            return SavedResults({"": list(select_urls(db, selection))}, [])
        urls: dict[str, list[str]] = {query_key(query): [] for query in queries}
        for page in select_pages(db, selection, ["full_text"]):
            for query in matching(page_text(page), queries):
                urls[query_key(query)].append(page.url)
        return SavedResults(urls, [])


def _is_endpoint(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _is_file(source: str) -> bool:
    return not _is_endpoint(source) and not source.startswith(_CRAWL)
