"""A spider's requests as bytes, in the form that Scrapy's disk queues use, and encrypted."""

from __future__ import annotations

import inspect
from functools import cached_property
from typing import cast

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from webmine.crawl.cipher import Cipher

# What a document holds, less room for the record itself.
_MAX_BYTES = 15 * 1024**2


class RequestSerializer:
    """Turns the requests of one spider into bytes and back."""

    def __init__(self, spider: Spider, cipher: Cipher) -> None:
        self._spider, self._cipher = spider, cipher
        self._methods = cast("Spider", _Methods(spider))

    def dumps(self, request: Request) -> bytes:
        """Raise for a request that would not come back as it is."""
        data = self._cipher.seal(request.to_dict(spider=self._methods))
        if len(data) > _MAX_BYTES:
            raise ValueError("it takes more than 15 MB")
        if type(request) is not Request and _state(self.loads(data)) != _state(request):
            raise ValueError(f"{type(request).__name__} is not rebuilt from its `attributes`")
        return data

    def loads(self, data: bytes) -> Request:
        return request_from_dict(self._cipher.open(data), spider=self._spider)


class _Methods:
    """A spider's methods alone. To name a callback, Scrapy reads every attribute of a spider.

    That would run its properties, for each request.
    """

    def __init__(self, spider: Spider) -> None:
        self._repr = repr(spider)
        for name, member in inspect.getmembers_static(spider):
            is_property = isinstance(member, property | cached_property)
            if not is_property and inspect.ismethod(method := getattr(spider, name, None)):
                vars(self)[name] = method

    def __repr__(self) -> str:
        return self._repr


def _state(request: Request) -> tuple[object, ...]:
    """Return what a subclass's constructor may change or lose. Its ``attributes`` are kept."""
    own = getattr(request, "__dict__", {}).items()
    others = {name: value for name, value in own if name.lstrip("_") not in request.attributes}
    return request.url, request.method, request.body, others
