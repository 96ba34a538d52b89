"""URLs and downloads"""

from typing import Any, Literal

secret_settings = ("WEBMINE_BASIC_AUTH", "WEBMINE_HOST_HEADERS", "WEBMINE_LOGIN", "WEBMINE_PROXY")

# The crawler's name, in its User-Agent header and for robots.txt.
WEBMINE_AGENT_NAME: str = "webmine"
# The version in the User-Agent header. Unset: webmine's.
WEBMINE_AGENT_VERSION: str | None = None
# What the crawl is for, in the User-Agent header.
WEBMINE_AGENT_DESCRIPTION: str = ""
# A page about the crawl, in the User-Agent header.
WEBMINE_AGENT_URL: str = ""
# Where site owners can write to, in the User-Agent header.
WEBMINE_AGENT_EMAIL: str = ""
# More names to answer to in robots.txt.
WEBMINE_ROBOTS_AGENTS: list[str] = []
# The whole User-Agent header. Unset: built from the agent settings.
USER_AGENT: str | None = None
# Headers for every host. Credentials belong in `WEBMINE_HOST_HEADERS`.
DEFAULT_REQUEST_HEADERS: dict[str, str | None] = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
}
# Headers for one host each: host to a table of headers. Never logged or stored.
WEBMINE_HOST_HEADERS: dict[str, dict[str, str]] = {}
# Basic authentication: host to `user:password`. Never logged or stored.
WEBMINE_BASIC_AUTH: dict[str, str] = {}
# Form logins: origin to a table with `page` and `fields`. Never logged or stored.
WEBMINE_LOGIN: dict[str, dict[str, Any]] = {}
# Cookies saved from a browser, as a cookies.txt file. Only its path is stored.
WEBMINE_COOKIES_FILE: str | None = None
# An HTTP proxy, as `http://user:password@host:port`. Unset: `http_proxy` and `https_proxy`.
WEBMINE_PROXY: str | None = None
# Use the variables `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`.
HTTPPROXY_ENABLED: bool = True
# Hosts and domains that are reached without the proxy, besides those in `no_proxy`.
WEBMINE_NO_PROXY: list[str] = []
# Keep a small cookie jar for each site, in memory.
COOKIES_ENABLED: bool = True
# Ask for compressed bodies. One that comes compressed all the same is still decoded.
COMPRESSION_ENABLED: bool = True
# Seconds that one fetch may take, from the name lookup to the last byte.
DOWNLOAD_TIMEOUT: float = 60.0
# Seconds that a web server may stay silent within a fetch. 0: until `DOWNLOAD_TIMEOUT`.
WEBMINE_IDLE_TIMEOUT: float = 0.0
# Bodies are cut at this many decoded bytes. 0: no limit.
DOWNLOAD_MAXSIZE: int = 32 * 1024**2
# Refuse servers whose certificate cannot be verified.
DOWNLOAD_VERIFY_CERTIFICATES: bool = True
# The oldest TLS version to accept, such as `TLSv1.3`. Unset: `TLSv1.2`.
DOWNLOAD_TLS_MIN_VERSION: str | None = None
# The newest TLS version to offer.
DOWNLOAD_TLS_MAX_VERSION: str | None = None
# The ciphers to offer up to TLS 1.2, as an OpenSSL cipher list.
DOWNLOADER_CLIENT_TLS_CIPHERS: str | None = "DEFAULT"
# A PEM file of more certificate authorities to trust, such as your intranet's.
WEBMINE_CA_FILE: str | None = None
# Kinds of non-public address that links may lead to, besides the kinds that seeds are on:
# `loopback`, `private`, `link-local`.
WEBMINE_ALLOW_ADDRESSES: list[Literal["loopback", "private", "link-local"]] = []
# The import path of an async function from a host name to its addresses. Unset: the system's.
WEBMINE_RESOLVER: str | None = None

# Regular expressions. If there are any, a URL must match one (`--include`).
WEBMINE_INCLUDE: list[str] = []
# Regular expressions that no URL may match (`--exclude`).
WEBMINE_EXCLUDE: list[str] = []
# Rewrites of every URL: regular expression to replacement.
WEBMINE_REWRITE: dict[str, str] = {}
# Files of `+ keep`, `- reject` and `~ pattern => replacement` rules.
WEBMINE_RULE_FILES: list[str] = []
# Import paths of your own URL filters.
WEBMINE_URL_FILTERS: list[str] = []
# Import paths of your own URL normalisers.
WEBMINE_URL_NORMALIZERS: list[str] = []
# Drop session ids, tracking and repeated parameters; skip media, archives, scripts and long URLs.
WEBMINE_STOCK_RULES: bool = True
# Skip the edit, history, reply and API URLs of wikis, blogs, forums and code browsers.
# Off for a crawl that began in format 1.
WEBMINE_CMS_RULES: bool = True
# Skip links that log out or act, such as `/delete?id=3`. Unset: if the crawl has credentials.
WEBMINE_ACTION_RULES: bool | None = None
# Suffixes to fetch although the built-in rules skip them, such as `js`.
WEBMINE_KEEP_SUFFIXES: list[str] = []
# The built-in rules skip longer URLs. 0: no limit.
URLLENGTH_LIMIT: int = 4096
# Pages with no new text that a URL pattern may yield before it counts as a trap. 0: never.
WEBMINE_TRAP_PAGES: int = 40
