"""Search"""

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
# When more pages match, this many of the best candidates are scored at a time.
WEBMINE_SEARCH_CANDIDATES: int = 500
# The most pages that are checked for a phrase that few of them have.
WEBMINE_SEARCH_SCAN_LIMIT: int = 20_000
