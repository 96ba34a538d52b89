"""The crawl"""

from typing import Literal

# The crawl to work on (`--name`).
WEBMINE_CRAWL: str = "default"
# A TOML file of settings (`--config`).
WEBMINE_CONFIG: str | None = None
# A folder of Nutch configuration files (`--nutch-conf`).
WEBMINE_NUTCH_CONF: str | None = None
# Which links are followed: those under a seed's folder, on its host, in its domain, or all.
WEBMINE_SCOPE: Literal["prefix", "host", "domain", "any"] = "host"
# The wanted language of the `language` strategy (`--language`).
WEBMINE_LANGUAGE: str | None = None
# Seconds from the end of one fetch to the start of the next on the same host (`--delay`).
DOWNLOAD_DELAY: float = 1.0
