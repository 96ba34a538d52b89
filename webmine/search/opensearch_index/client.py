"""The connection to an OpenSearch cluster, and its failures as one-line messages."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from opensearchpy import OpenSearch, exceptions

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.search.remote import short_cause, tls_context

Json = dict[str, Any]

TOO_LARGE = 413
TOO_MANY_REQUESTS = 429

_TIMEOUT_SECONDS = 30
_BUSY_PAUSES = (0.1, 0.4, 1.5)

# The library logs each failed request with a traceback, and each body at the debug level.
logging.getLogger("opensearch").setLevel(logging.ERROR)


class UnavailableError(WebmineError):
    """The cluster answers, but cannot do what was asked: most often no shard of an index is up."""


class OpenSearchClient:
    """The nodes that WEBMINE_OPENSEARCH_URL names. Threads may share one."""

    def __init__(self, config: Config) -> None:
        addresses = tuple(config["WEBMINE_OPENSEARCH_URL"])
        self.api = _connect(addresses, config["WEBMINE_CA_FILE"])
        nodes = (urlsplit(each).netloc.rpartition("@")[2] for each in addresses)
        self.name = f"OpenSearch at {', '.join(nodes)}"

    def search(self, index: str, body: Json, **parameters: str) -> Json:
        """Search, and ask again after a short pause while the cluster is too busy."""
        pauses = iter(_BUSY_PAUSES)
        with self.errors():
            while True:
                try:
                    return dict(self.api.search(index=index, body=body, params=dict(parameters)))
                except exceptions.TransportError as error:
                    if error.status_code != TOO_MANY_REQUESTS or not (pause := next(pauses, 0)):
                        raise
                    time.sleep(pause)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.SSLError as error:
            raise WebmineError(
                f"No secure connection to {self.name} ({short_cause(error.error)}): name its "
                "certificate authority in WEBMINE_CA_FILE, or correct WEBMINE_OPENSEARCH_URL."
            ) from None
        except exceptions.ConnectionError:
            raise WebmineError(
                f"{self.name} does not answer: start it, or correct WEBMINE_OPENSEARCH_URL."
            ) from None
        except exceptions.TransportError as error:
            details = error.info.get("error") if isinstance(error.info, dict) else None
            raise self.refusal(int(error.status_code), details) from None
        except exceptions.SerializationError:
            raise self.stranger() from None
        except exceptions.OpenSearchException as error:
            raise self.refusal(503, str(error)) from None

    def stranger(self) -> WebmineError:
        return WebmineError(
            f"Something else answers in place of {self.name}: correct WEBMINE_OPENSEARCH_URL."
        )

    def refusal(self, status: int, details: Any, what: str = "a request") -> WebmineError:
        """*details* is the "error" of a response, or of an item in a bulk response."""
        if status == 401:
            return WebmineError(
                f"{self.name} refuses the login: put the right user:password@ in "
                "WEBMINE_OPENSEARCH_URL."
            )
        if "maxClauseCount" in str(details):
            return UsageError("The query has more parts than OpenSearch allows: use fewer words.")
        if isinstance(details, dict):
            cause = (details.get("root_cause") or [details])[0]
            reasons = (cause, details.get("caused_by", {}))
            details = next(
                filter(None, (each.get("reason") for each in reasons)), cause.get("type")
            )
        # OpenSearch gives its reasons, and a proxy in front of it says 500, 502 or 504.
        is_stranger = not details and status not in (500, 502, 504)
        otherwise = "look at the cluster's health and log, then try again"
        fix = {
            403: "give the user all rights on the indexes webmine_*",
            404: "run `webmine index`, or correct WEBMINE_OPENSEARCH_URL",
            TOO_LARGE: "let it, or the proxy in front of it, take larger requests",
            TOO_MANY_REQUESTS: "try again when it is less busy and has room on its disks",
            503: "bring its nodes back, or run `webmine index --rebuild` if a shard is lost",
        }.get(status, "correct WEBMINE_OPENSEARCH_URL" if is_stranger else otherwise)
        cause = short_cause(details or f"status {status}")
        kind = UnavailableError if status == 503 else WebmineError
        return kind(f"{self.name} refused {what} ({cause}): {fix}.")


@cache
def _connect(addresses: tuple[str, ...], ca_file: str | None) -> OpenSearch:
    nodes = [_node(each, ca_file) for each in addresses]
    return OpenSearch(nodes, timeout=_TIMEOUT_SECONDS, max_retries=len(nodes), pool_maxsize=16)


def _node(address: str, ca_file: str | None) -> Json:
    with suppress(ValueError):
        url = urlsplit(address)
        # A "/" in a password would make its start the host, and its end a path that messages show.
        is_whole = "@" not in url.path + url.query + url.fragment
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and is_whole:
            node: Json = {"host": url.hostname, "port": url.port or 80, "url_prefix": url.path}
            if url.scheme == "https":
                secure = {"use_ssl": True, "ssl_context": tls_context(ca_file)}
                node |= secure | {"port": url.port or 443}
            if url.username:
                login = unquote(f"{url.username}:{url.password or ''}")
                # Basic authentication is sent as Latin-1, and OpenSearch reads it as UTF-8.
                node["http_auth"] = login.encode().decode("latin-1")
            return node
    raise UsageError(
        "WEBMINE_OPENSEARCH_URL is no address: write https://USER:PASSWORD@HOST:PORT, with any "
        "punctuation in the password percent-encoded."
    )
