"""Meilisearch's own client, on a session of ours and with our errors."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import meilisearch
import requests
from meilisearch._httprequests import HttpRequests
from meilisearch.errors import MeilisearchApiError, MeilisearchError
from meilisearch.index import Index
from requests.adapters import HTTPAdapter, Retry

from webmine.config import Config
from webmine.search.remote import MeiliDownError, MeiliError, short_cause, tls_context
from webmine.servers import MeiliServer

_POLL_MILLISECONDS = 25


class MeiliClient(meilisearch.Client):
    """One Meilisearch server. Its failures are ``MeiliError``."""

    def __init__(self, server: MeiliServer, config: Config, timeout: int) -> None:
        super().__init__(*server, timeout=timeout)
        self.url = server.url
        self.http = self.task_handler.http = self._transport = _Transport(self, config)

    def index(self, uid: str) -> Index:
        index = super().index(uid)
        index.http, index.task_handler = self.http, self.task_handler
        return index

    def wait(self, uid: int) -> None:
        """Return once a task has succeeded, and raise if it has not."""
        task = self.wait_for_task(uid, 2**62, _POLL_MILLISECONDS)
        error = task.error or {}
        was_gone = task.type == "indexDeletion" and error.get("code") == "index_not_found"
        if task.status != "succeeded" and not was_gone:
            cause = short_cause(error.get("message", task.status))
            raise MeiliError(
                f"{self._transport.name} failed a task ({cause}): fix that, then run "
                "`webmine index`."
            )

    def search_each(self, queries: list[dict[str, Any]]) -> list[Any]:
        """Run searches in one request. ``multi_search`` sends a key that older servers refuse."""
        return list(self.http.post("multi-search", {"queries": queries})["results"])

    def search_key(self, index: str) -> str:
        """Return a key that can only search one index, and make it if there is none."""
        rights = {"name": f"Search {index}", "actions": ["search"], "indexes": [index]}
        for key in self.get_keys({"limit": 10_000}).results:
            if rights.items() <= dict(key).items():
                return key.key
        return self.create_key(rights | {"expiresAt": None}).key


class _Transport(HttpRequests):
    """The client's own would obey proxy variables, and send ~/.netrc in place of the key."""

    def __init__(self, client: MeiliClient, config: Config) -> None:
        super().__init__(client.config)
        self.name = f"Meilisearch at {client.url.rpartition('@')[2]}"
        self._is_ours = not config["WEBMINE_MEILI_URL"]
        self._session = _session(client.url.startswith("https"), config["WEBMINE_CA_FILE"])

    def send_request(self, http_method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        send = getattr(self._session, http_method.__name__)
        try:
            if isinstance(answer := super().send_request(send, *args, **kwargs), dict):
                return answer
        except MeilisearchApiError as error:
            raise self._refusal(error) from error
        except (requests.JSONDecodeError, requests.TooManyRedirects):
            pass
        except (MeilisearchError, requests.RequestException) as error:
            if isinstance(error.__cause__, requests.exceptions.SSLError):
                cause = short_cause(getattr(error.__cause__.args[0], "reason", error))
                raise MeiliError(
                    f"{self.name} has no trusted certificate ({cause}): name its authority in "
                    "WEBMINE_CA_FILE."
                ) from error
            raise self._down() from error
        raise MeiliError(f"{self.name} answers as another server would: check WEBMINE_MEILI_URL.")

    def delete(self, path: str, body: Any = None) -> Any:
        """Send no "null" as a body: unread by the server, it can hang the next request."""
        return self.send_request(requests.delete, path, body or b"")

    def _down(self) -> MeiliDownError:
        own = "start it or correct WEBMINE_MEILI_URL"
        fix = "see meilisearch/server.log in the home" if self._is_ours else own
        return MeiliDownError(f"{self.name} does not answer: {fix}, then run `webmine index`.")

    def _refusal(self, error: MeilisearchApiError) -> MeiliError:
        if (status := error.status_code) in (502, 503, 504):
            return self._down()
        fix = "fix that, then run `webmine index`" if error.code else "check WEBMINE_MEILI_URL"
        if status in (401, 403):
            fix = "correct WEBMINE_MEILI_KEY"
        elif status == 413:
            fix = "raise its limit on the size of a request, or its proxy's"
        cause = short_cause(error.message) if error.code else f"HTTP status {status}"
        return MeiliError(f"{self.name} refused the work ({cause}): {fix}.", status)


@cache
def _session(is_secure: bool, ca_file: str | None) -> requests.Session:
    # One more try, since a server closes a connection that has been idle.
    adapter = HTTPAdapter(max_retries=Retry(1, allowed_methods=None))
    if is_secure and ca_file:
        adapter.init_poolmanager(10, 10, ssl_context=tls_context(ca_file))
    session = requests.Session()
    session.trust_env, session.max_redirects = False, 0
    # A password in the address must not take the key's place either.
    session.auth = lambda request: request
    session.mount("https://" if is_secure else "http://", adapter)
    return session
