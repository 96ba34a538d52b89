"""A real HTTP server on loopback that logs what it is asked."""

import random
import socket
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    """The body is text, bytes, or an iterator of bytes that is sent as it comes."""

    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0


@dataclass
class Hit:
    path: str
    headers: object
    start: float
    end: float | None = None
    """Just before the last bytes were sent, so no client can have seen the end earlier."""
    status: int | None = None
    client: str = ""
    is_secure: bool = False


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **headers})


def prose(seed, words=60):
    """Text that is no near-duplicate of any other seed's."""
    return _prose(str(seed), words)


@lru_cache(maxsize=20_000)
def _prose(seed, words):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("aeioubdklmnprst", k=6)) for _ in range(words))


def html(title, *links, text=None, head=""):
    anchors = " ".join(f'<a href="{link}">link</a>' for link in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>"
        f"<main><p>{prose(title) if text is None else text}</p></main><nav>{anchors}</nav>"
    )


class Site:
    """*routes* maps a path to a reply, or is a function of the ``Hit``.

    A reply is a ``Reply``, a body, None (404), or a function of the ``Hit`` that returns one.
    """

    def __init__(self, routes, address="127.0.0.1", tls=None):
        self.routes = routes
        self.log = []
        self._server = _Server((address, 0), _Handler)
        self._server.site = self
        self.optional_tls = None
        """A context for the clients that ask for TLS, so that one port serves both schemes."""
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"{address}:{self.port}"
        self._origin = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, path="/"):
        return self._origin + path

    @property
    def paths(self):
        """What was requested, in order, robots.txt aside."""
        return [hit.path for hit in self.log if hit.path != "/robots.txt"]

    @property
    def gaps(self):
        """Seconds from the end of each answer to the start of the next request."""
        return [b.start - (a.end or a.start) for a, b in zip(self.log, self.log[1:], strict=False)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def finish_request(self, request, address):
        if self.site.optional_tls and request.recv(1, socket.MSG_PEEK) == b"\x16":
            with self.site.optional_tls.wrap_socket(request, server_side=True) as secure:
                super().finish_request(secure, address)
        else:
            super().finish_request(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        site = self.server.site
        hit = Hit(self.path, self.headers, time.monotonic(), client=self.client_address[0])
        hit.is_secure = isinstance(self.connection, ssl.SSLSocket)
        site.log.append(hit)
        reply = site.routes if callable(site.routes) else site.routes.get(self.path)
        reply = reply(hit) if callable(reply) else reply
        if not isinstance(reply, Reply):
            reply = Reply("Not found", 404) if reply is None else Reply(reply)
        time.sleep(reply.wait)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        whole = isinstance(body, bytes)
        framing = {"Content-Length": len(body)} if whole else {"Connection": "close"}
        headers = {"Content-Type": "text/html; charset=utf-8"} | framing | reply.headers
        hit.status, hit.end = reply.status, time.monotonic()
        self.send_response(reply.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        for chunk in [body] if whole else body:
            if not whole:
                hit.end = time.monotonic()
            self.wfile.write(chunk)

    def do_POST(self):
        self.headers.set_payload(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.do_GET()

    def log_message(self, *_):
        pass
