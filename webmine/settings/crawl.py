"""The crawl"""

from typing import Literal

# The crawl to work on (`--name`).
WEBMINE_CRAWL: str = "default"
# A TOML file of settings (`--config`).
WEBMINE_CONFIG: str | None = None
# A folder of Nutch configuration files (`--nutch-conf`).
WEBMINE_NUTCH_CONF: str | None = None
# breadth, depth, random, best, language, or the import path of your own (`--strategy`).
WEBMINE_STRATEGY: str = "breadth"
# The wanted language, for the `language` strategy and the report (`--language`).
WEBMINE_LANGUAGE: str | None = None
# Makes the `random` strategy repeatable (`--random-seed`).
WEBMINE_RANDOM_SEED: int | None = None
# Which links are followed: those under a seed's folder, on its host, in its domain, or all.
WEBMINE_SCOPE: Literal["prefix", "host", "domain", "any"] = "host"
# Links to follow from a seed; 0 fetches the seeds alone (`--depth`).
WEBMINE_MAX_DEPTH: int | None = None
# Pages in the whole crawl, over all its runs and workers (`--max-pages`).
WEBMINE_MAX_PAGES: int | None = None
# Pages from any one host (`--max-pages-per-host`).
WEBMINE_MAX_PAGES_PER_HOST: int | None = None
# Read the sitemaps that robots.txt names. A crawl with a depth limit never does.
WEBMINE_SITEMAPS: bool = True
# Follow redirects. Without that, a redirect is only recorded.
REDIRECT_ENABLED: bool = True
# Send the page on which a link was found as the Referer header.
REFERER_ENABLED: bool = False
# Redirects to follow in a row.
REDIRECT_MAX_TIMES: int = 20
# Fetch every known URL again, due or not (`--refresh`).
WEBMINE_REFRESH: bool = False
# Apply a refresh even if it would lose a large share of a host's pages (`--accept-losses`).
WEBMINE_ACCEPT_LOSSES: bool = False
# Seconds for which a host must give the same answer before such a loss is accepted anyway.
WEBMINE_LOSS_GRACE_SECONDS: float = 7 * 86_400
# Seconds after which `generate` gives up an unfinished batch, and queues its URLs again.
WEBMINE_BATCH_EXPIRY_SECONDS: float = 7 * 86_400
# Seconds until a new page is due again. Its interval then adapts to how often it changes.
WEBMINE_REVISIT_SECONDS: float = 30 * 86_400
# The shortest adapted interval.
WEBMINE_REVISIT_MIN_SECONDS: float = 60
# The longest adapted interval.
WEBMINE_REVISIT_MAX_SECONDS: float = 90 * 86_400
# Seconds from the end of one run to the start of the next, with `--watch`.
WEBMINE_WATCH_SECONDS: float = 900
# Bring the search index up to date after the crawl (`--no-index` turns it off).
WEBMINE_INDEX: bool = True
