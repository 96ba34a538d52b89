"""Politeness"""

from typing import Literal

# Seconds from the end of one fetch to the start of the next on the same host (`--delay`).
DOWNLOAD_DELAY: float = 1.0
# What the delay applies to: each host (name and port), registered domain or IP address.
WEBMINE_PAUSE_BY: Literal["host", "domain", "ip"] = "host"
# Requests at once to one host when the delay is 0. With a delay, it is always one.
CONCURRENT_REQUESTS_PER_DOMAIN: int = 16
# Requests at once in all.
CONCURRENT_REQUESTS: int = 128
# Obey robots.txt.
ROBOTSTXT_OBEY: bool = True
# Seconds until robots.txt is fetched again.
WEBMINE_ROBOTS_SECONDS: float = 86_400
# A host whose Crawl-delay or Retry-After is longer than this many seconds is parked.
WEBMINE_MAX_HOST_PAUSE: float = 120
# Seconds until a running crawl tries a parked host again. Each new run tries at once.
WEBMINE_PARK_SECONDS: float = 3600
# Further attempts, in one run, after a network error or a status such as 503.
RETRY_TIMES: int = 2
# Make such attempts at all.
RETRY_ENABLED: bool = True
# The statuses to retry. Unset: 407, 408, 425, 429 and all from 500 up.
RETRY_HTTP_CODES: list[int] | None = None
