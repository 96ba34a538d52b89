"""The HTTP client for Meilisearch. It reads no proxy setting and no ~/.netrc."""

from __future__ import annotations

import json
import ssl
import time
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import certifi
import urllib3

from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.servers import MeiliServer, meili_servers
from webmine.store.database import CrawlDb


class MeiliError(WebmineError):
    """Meilisearch refused or failed some work. *status* is the HTTP status, if there was one."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class MeiliDownError(MeiliError):
    """A Meilisearch server does not answer."""


class MeiliClient:
    """One Meilisearch server."""

    def __init__(self, server: MeiliServer, config: Config) -> None:
        self.url, self._key = server
        self._is_ours = not config["WEBMINE_MEILI_URL"]
        self._pool = _pool(config["WEBMINE_CA_FILE"] if self.url.startswith("https") else None)
        self._name = f"Meilisearch at {self.url.rpartition('@')[2]}"

    def call(self, method: str, path: str, body: Any = None, timeout: float = 120) -> Any:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        payload = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        try:
            response = self._pool.request(
                method, f"{self.url}/{path}", body=payload, headers=headers, timeout=timeout
            )
        except urllib3.exceptions.HTTPError as error:
            if isinstance(cause := getattr(error, "reason", error), urllib3.exceptions.SSLError):
                raise MeiliError(
                    f"{self._name} has no trusted certificate ({_short(cause)}): name its "
                    "authority in WEBMINE_CA_FILE."
                ) from error
            raise self._down() from error
        answer = None
        with suppress(ValueError):
            answer = json.loads(response.data)
        if response.status in (502, 503, 504):
            raise self._down()
        if response.status >= 300 or not isinstance(answer, dict):
            raise self._refusal(response.status, answer)
        return answer

    def wait(self, task: int) -> None:
        """Return once a task has succeeded, and raise if it has not."""
        pause = 0.005
        while (found := self.call("GET", f"tasks/{task}"))["status"] in ("enqueued", "processing"):
            time.sleep(pause := min(pause * 1.3, 0.25))
        error = found.get("error") or {}
        was_gone = found["type"] == "indexDeletion" and error.get("code") == "index_not_found"
        if found["status"] != "succeeded" and not was_gone:
            cause = _short(error.get("message", found["status"]))
            raise MeiliError(
                f"{self._name} failed a task ({cause}): fix that, then run `webmine index`."
            )

    def search_key(self, index: str) -> str:
        """Return a key that can only search one index, and make it if there is none."""
        rights = {"name": f"Search {index}", "actions": ["search"], "indexes": [index]}
        for key in self.call("GET", "keys?limit=10000")["results"]:
            if rights.items() <= key.items():
                return str(key["key"])
        return str(self.call("POST", "keys", rights | {"expiresAt": None})["key"])

    def _down(self) -> MeiliDownError:
        own = "start it or correct WEBMINE_MEILI_URL"
        fix = "see meilisearch/server.log in the home" if self._is_ours else own
        return MeiliDownError(f"{self._name} does not answer: {fix}, then run `webmine index`.")

    def _refusal(self, status: int, answer: Any) -> MeiliError:
        message = answer.get("message") if isinstance(answer, dict) else None
        fix = "fix that, then run `webmine index`" if message else "check WEBMINE_MEILI_URL"
        if status in (401, 403):
            fix = "correct WEBMINE_MEILI_KEY"
        elif status == 413:
            fix = "raise its limit on the size of a request, or its proxy's"
        cause = _short(message or f"HTTP status {status}")
        return MeiliError(f"{self._name} refused the work ({cause}): {fix}.", status)


def index_name(db: CrawlDb) -> str:
    return f"webmine_{db.name}"


def meili_clients(config: Config) -> list[MeiliClient]:
    """Return a client for each server, and start the local one if need be."""
    check_addresses(config)
    try:
        return [MeiliClient(server, config) for server in meili_servers(config)]
    except WebmineError as error:
        raise MeiliError(str(error)) from error


def check_addresses(config: Config) -> None:
    for address in config["WEBMINE_MEILI_URL"]:
        with suppress(ValueError):
            url = urlsplit(address)
            if url.scheme in ("http", "https") and url.hostname and url.port != 0:
                continue
        raise UsageError("WEBMINE_MEILI_URL is no address: write http://HOST:PORT.")


@cache
def _pool(ca_file: str | None) -> urllib3.PoolManager:
    # One more try, since a server closes a connection that has been idle.
    retries = urllib3.Retry(1, allowed_methods=None, redirect=False, raise_on_redirect=False)
    if not ca_file:
        return urllib3.PoolManager(maxsize=8, retries=retries, ca_certs=certifi.where())
    return urllib3.PoolManager(maxsize=8, retries=retries, ssl_context=tls_context(ca_file))


def tls_context(ca_file: str | None) -> ssl.SSLContext:
    """Trust the public certificate authorities, and those in WEBMINE_CA_FILE."""
    context = ssl.create_default_context(cafile=certifi.where())
    try:
        context.load_verify_locations(ca_file or certifi.where())
    except OSError as error:
        raise UsageError(
            f"WEBMINE_CA_FILE {ca_file} cannot be read ({error.strerror}): name a PEM file."
        ) from None
    return context


def _short(message: object) -> str:
    return " ".join(str(message).split())[:200]
