"""A spider's requests as bytes, in the form that Scrapy's disk queues use, and encrypted."""

from __future__ import annotations

import asyncio
import inspect
from functools import cached_property
from typing import Any, cast

from scrapy import Request, Spider
from scrapy.utils.misc import load_object
from scrapy.utils.request import request_from_dict
from twisted.internet.defer import Deferred

from webmine.crawl.cipher import Cipher

# What a document holds, less room for the record itself.
_MAX_BYTES = 15 * 1024**2
_AWAITED = (asyncio.Event, asyncio.Lock, asyncio.Semaphore, Deferred)


class RequestSerializer:
    """Turns the requests of one spider into bytes and back.

    A subclass keeps its own attributes, and its constructor is not run a second time.
    """

    def __init__(self, spider: Spider, cipher: Cipher) -> None:
        self._spider, self._cipher = spider, cipher
        self._methods = cast("Spider", _Methods(spider))
        self._inherited = _state(Request("data:,")).keys()

    def dumps(self, request: Request) -> bytes:
        for value in (*request.meta.values(), *request.cb_kwargs.values()):
            if isinstance(value, _AWAITED):
                raise ValueError(f"nobody would wait for a copy of its {type(value).__name__}")
        fields = request.to_dict(spider=self._methods)
        if "_class" in fields:
            fields["_state"] = {
                k: v for k, v in _state(request).items() if k not in self._inherited
            }
        if len(data := self._cipher.seal(fields)) > _MAX_BYTES:
            raise ValueError("it takes more than 15 MB")
        return data

    def loads(self, data: bytes) -> Request:
        fields = self._cipher.open(data)
        if "_state" not in fields:
            return request_from_dict(fields, spider=self._spider)
        kind: type[Request] = load_object(fields.pop("_class"))
        request, plain = kind.__new__(kind), request_from_dict(fields, spider=self._spider)
        for name, value in (_state(plain) | fields["_state"]).items():
            setattr(request, name, value)
        return request


class _Methods:
    """A spider's methods alone. To name a callback, Scrapy reads every attribute of a spider.

    That would run its properties, for each request.
    """

    def __init__(self, spider: Spider) -> None:
        self._repr = repr(spider)
        of_class = inspect.getmembers_static(type(spider))
        names = [
            name for name, each in of_class if not isinstance(each, property | cached_property)
        ]
        for name in (*names, *vars(spider)):
            # The class's name for a method comes first: the spider may change its own attribute.
            method = getattr(spider, name, None)
            if inspect.ismethod(method) and (name in names or method not in vars(self).values()):
                vars(self)[name] = method

    def __repr__(self) -> str:
        return self._repr


def _state(request: Request) -> dict[str, Any]:
    """Return the values in its ``__dict__`` and its slots."""
    in_dict, in_slots = cast("tuple[Any, Any]", object.__getstate__(request))
    return {**(in_dict or {}), **in_slots}
