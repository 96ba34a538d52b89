"""Downloads one URL outside a crawl, for the commands that look at a single page."""

from __future__ import annotations

import asyncio
from datetime import UTC, datetime

from scrapy import Request

from webmine.config import Config
from webmine.errors import FetchError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.http import HttpHandler
from webmine.models import Fetch
from webmine.urls.normalize import resolve
from webmine.urls.seeds import Seed

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 20


def download(config: Config, seed: Seed) -> Fetch:
    """Download a URL, follow its redirects, and return the last response of any status."""
    return asyncio.run(_download(config, seed))


async def _download(config: Config, seed: Seed) -> Fetch:
    if seed.login:
        config = config.replace(WEBMINE_BASIC_AUTH={seed.url: seed.login})
    handler, url = HttpHandler(config, AddressGuard(config)), seed.url
    try:
        for hop in range(_MAX_REDIRECTS + 1):
            if not url.startswith(("http:", "https:")):
                raise FetchError("scheme", f"{url[:100]} is neither http nor https")
            reply = await handler.download_request(Request(url, meta={"webmine_seed": not hop}))
            headers = [
                (name.decode("latin-1"), value.decode(errors="replace"))
                for name, values in reply.headers.items()
                for value in values
            ]
            truncated = "truncated" in reply.flags
            fetch = Fetch(url, reply.status, datetime.now(UTC), headers, reply.body, truncated)
            if fetch.status not in _REDIRECTS or not (location := fetch.header("location")):
                return fetch
            url = resolve(location, url)
        raise FetchError("redirects", f"more than {_MAX_REDIRECTS} in a row")
    except ValueError:
        raise FetchError("bad-response", "a header or a redirect cannot be read") from None
    finally:
        await handler.close()
