"""Search"""

built_in_fields = frozenset({"title", "url", "anchor", "site", "lang", "type", "date"})

# Search fields of your own: name to `meta:TAG`, to `field:KEY` (seed metadata and what pipelines
# add), or to the import path of a function of a page.
WEBMINE_FIELDS: dict[str, str] = {}
# The weight of a term in each field. `margin` is the boilerplate: menus, footers.
WEBMINE_SEARCH_BOOSTS: dict[str, float] = {
    "url": 2.0,
    "anchor": 2.0,
    "host": 1.0,
    "title": 3.0,
    "body": 1.0,
    "margin": 0.1,
    "description": 1.0,
    "heading": 1.0,
    "headline": 0.0,
}
# BM25's k1: the higher, the longer further occurrences of a word keep adding to the score.
WEBMINE_SEARCH_K1: float = 2.0
# BM25's b, from 0 to 1: how much a word counts less in a long field.
WEBMINE_SEARCH_B: float = 0.75
# The weight of query words standing close together, in the combined ranking.
WEBMINE_SEARCH_PROXIMITY_WEIGHT: float = 0.5
# The weight of a title that says just what the query says, in the combined ranking.
WEBMINE_SEARCH_TITLE_WEIGHT: float = 1.0
# The most that PageRank can add to a score, in the combined ranking.
WEBMINE_SEARCH_LINK_WEIGHT: float = 1.5
# Hits shown from one host when several hosts match (`--per-host`). 0: no limit.
WEBMINE_SEARCH_PER_HOST: int = 2
# How many of the index's best candidates are scored for the first page of results.
WEBMINE_SEARCH_CANDIDATES: int = 40
# The most pages that are checked for a phrase with slop, such as `"tide tables"~5`, or compared
# to count what merged crawls share.
WEBMINE_SEARCH_SCAN_LIMIT: int = 20_000
# Whether pages also go to Meilisearch, for suggestions while typing and for stock clients.
WEBMINE_MEILI: bool = True
# How much of each page's text goes to Meilisearch. Its time and size grow with this.
# The crawl remembers it.
WEBMINE_MEILI_TEXT_CHARACTERS: int = 1000
# Seconds between two updates of the index while a crawl runs. 0: only at its end.
WEBMINE_INDEX_INTERVAL: float = 30
