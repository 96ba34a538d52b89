"""A stored crawl, for analysis scripts. Each method does what the command of its name does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, Unpack

from webmine import graph as link_graph
from webmine.config import Config
from webmine.graph.options import LinkChoices, crawled_url
from webmine.models import Page
from webmine.store.database import database_errors, open_database
from webmine.store.fetches import fetch_of_page
from webmine.store.pages import PageSelection, find_page, select_pages

if TYPE_CHECKING:
    import igraph

    from webmine.search import Searcher
    from webmine.search.results import Match, Rank, Results, Sort


def open_crawl(name: str | None = None, **settings: Any) -> Crawl:
    """Open a crawl that exists. *settings* act like ``-s KEY=VALUE``: ``damping=0.9``."""
    return Crawl(Config.load(settings if name is None else settings | {"WEBMINE_CRAWL": name}))


class Crawl:
    """A stored crawl, as ``open_crawl`` returns it. It holds nothing that has to be closed."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._db = open_database(config)
        self.name = self._db.name

    def __repr__(self) -> str:
        return f"<Crawl {self.name!r}>"

    def __reduce__(self) -> tuple[type[Crawl], tuple[Config]]:
        """A page refers to its crawl for its Markdown, and can be sent to another process."""
        return Crawl, (self._config,)

    def pages(
        self,
        *,
        language: str | Iterable[str] = (),
        min_confidence: float = 0.0,
        duplicates: bool = True,
        garbled: bool = False,
    ) -> Iterator[Page]:
        """Yield the stored pages, reading a few at a time."""
        listed = language if isinstance(language, str) else ",".join(language)
        codes = listed.replace(",", " ").split()
        selection = PageSelection(tuple(codes), min_confidence, duplicates, garbled)
        with database_errors():
            for page in select_pages(self._db, selection, Page.__slots__):
                yield page.with_markdown(self._markdown)

    @database_errors()
    def page(self, url: str) -> Page | None:
        """Return the page that is stored for *url*, if there is one."""
        page = find_page(self._db, crawled_url(self._db, url))
        return page and page.with_markdown(self._markdown)

    @database_errors()
    def _markdown(self, page: Page) -> str:
        from webmine.parse.structure import markdown_of

        return markdown_of(page, fetch_of_page(self._db, page.url))

    @database_errors()
    def graph(self, level: str = "page", **choices: Unpack[LinkChoices]) -> igraph.Graph:
        """Return the directed graph of pages, hosts or domains. A vertex's "name" is its URL."""
        return link_graph.load_graph(self._db, level, config=self._config, **choices)

    @database_errors()
    def rank(
        self,
        level: str = "page",
        *,
        top: int = 20,
        by: str = "pagerank",
        damping: float | None = None,
        personalize: str | Iterable[str] = (),
        store: bool = True,
        feed_frontier: bool = False,
        engine: str | None = None,
        master: str | None = None,
        **choices: Unpack[LinkChoices],
    ) -> link_graph.GraphRanking:
        """Compute PageRank, HITS and in-degree, and store pages' scores. *top* 0 returns all."""
        return link_graph.rank(
            self._db,
            self._config,
            level=level,
            top=top,
            by=by,
            damping=damping,
            personalize=personalize,
            store=store,
            feed_frontier=feed_frontier,
            engine=engine,
            master=master,
            **choices,
        )

    @database_errors()
    def query_hits(
        self, root: str | Iterable[str], *, max_inlinks: int = 50, internal: bool | None = None
    ) -> link_graph.QueryHits:
        """Compute HITS on the base set that grows from the URLs in *root*."""
        urls = [crawled_url(self._db, url) for url in ([root] if isinstance(root, str) else root)]
        link_graph.ensure_inverted(self._db, self._config)
        return link_graph.query_hits(self._db, urls, max_inlinks, internal)

    @database_errors()
    def invert_links(self) -> None:
        """Bring the in-links up to date with the pages."""
        link_graph.invert_links(self._db, self._config)

    @database_errors()
    def inlinks(self, url: str, *, limit: int = 100, offset: int = 0) -> link_graph.LinksTo:
        """Return the pages that link to *url*, with their anchor texts. *limit* 0 returns all."""
        return link_graph.links_to(self._db, self._config, url, limit=limit, offset=offset)

    @database_errors()
    def graph_statistics(
        self, level: str = "page", *, limit: int = 20, **choices: Unpack[LinkChoices]
    ) -> dict[str, Any]:
        """Return degrees, components, the bow-tie and up to *limit* broken links (0: all)."""
        return link_graph.graph_statistics(
            self._db, level, config=self._config, limit=limit, **choices
        )

    @database_errors()
    def export_graph(
        self,
        path: str | os.PathLike[str] | BinaryIO,
        format: str | None = None,
        *,
        level: str = "page",
        **choices: Unpack[LinkChoices],
    ) -> link_graph.Export:
        """Write the graph. Unless it is given, the format follows from the suffix."""
        return link_graph.export_graph(
            self._db, path, format, level=level, config=self._config, **choices
        )

    def search(
        self,
        query: str,
        *,
        match: Match = "all",
        rank: Rank = "combined",
        limit: int = 10,
        offset: int = 0,
        per_host: int | None = None,
        explain: bool = False,
        sort: Sort = "score",
    ) -> Results:
        """Search the crawl's index. *per_host* 0 lifts the limit for each host."""
        return self._searcher.search(query, match, rank, limit, offset, per_host, explain, sort)

    @cached_property
    def _searcher(self) -> Searcher:
        from webmine.search import Searcher

        return Searcher(self._config, [self.name])
