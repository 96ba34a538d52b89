"""The search site"""

# The address that `webmine serve` listens on (`--host`). 0.0.0.0 opens it to the network.
WEBMINE_SERVE_HOST: str = "127.0.0.1"
# The port of `webmine serve` (`--port`); 0 takes any free one. Unset: the first free from 8080.
WEBMINE_SERVE_PORT: int | None = None
# How many processes answer requests (`--processes`).
WEBMINE_SERVE_PROCESSES: int = 1
# The name at the top of the search page.
WEBMINE_SITE_TITLE: str = "webmine"
# The address that visitors see, when a proxy stands in front: `https://example.org/search/`.
WEBMINE_SITE_URL: str | None = None
# Whether visitors see the status page, the reports and crawls other than the served ones.
# Unset: only when the site listens on loopback and WEBMINE_SITE_URL is unset.
WEBMINE_SITE_STATUS: bool | None = None
# Whether the site has the editors' pages, /admin. `webmine admin` prints their secret.
# Unset: only when the site listens on loopback and WEBMINE_SITE_URL is unset.
WEBMINE_SITE_ADMIN: bool | None = None
# Whether visitors get the researcher's tools: explain, anchors and the choice of ranking.
WEBMINE_SITE_TOOLS: bool = True
# Origins whose scripts may call the JSON API, such as `https://www.example.org`, or `*`.
WEBMINE_SITE_ORIGINS: list[str] = []
