"""What a browser loads, webmine loads. The server here sends bytes exactly as they are given."""

import asyncio
import gzip
import random
import socketserver
import ssl
import threading
import time
import zlib
from contextlib import suppress
from itertools import pairwise

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request

from tests.support.network import self_signed
from webmine.config import Config
from webmine.errors import FetchError
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.connections import tls_context
from webmine.handlers.http import HttpHandler
from webmine.utils.codings import BodyDecoder
from webmine.utils.compression import zstd

PAGE = b"<title>Tides</title><p>High water at noon."
LENGTH = b"Content-Length: %d" % len(PAGE)
CHUNKS = b"%x\r\n%b\r\n0\r\n\r\n" % (len(PAGE), PAGE)
CHUNKED = b"Transfer-Encoding: chunked"
ZIPPED = gzip.compress(PAGE)
RULES = (
    b"User-agent: *\nDisallow: /private\n"
    + b"# %b\n" % random.Random(1).randbytes(99).hex().encode()
)


def answer(*lines, body=PAGE, status=b"HTTP/1.1 200 OK", end=b"\r\n"):
    return end.join([status, b"Content-Type: text/html", *lines, b"", body])


def coded(coding, body):
    return answer(b"Content-Encoding: " + coding, b"Content-Length: %d" % len(body), body=body)


LOADED = {
    "length twice": answer(LENGTH, LENGTH),
    "length listed twice": answer(LENGTH + b", %d" % len(PAGE)),
    "length is no number": answer(b"Content-Length: abc"),
    "length is negative": answer(b"Content-Length: -1"),
    "length is empty": answer(b"Content-Length:"),
    "length beside chunked": answer(b"Content-Length: 3", CHUNKED, body=CHUNKS),
    "chunked twice": answer(CHUNKED, CHUNKED, body=CHUNKS),
    "identity transfer": answer(b"Transfer-Encoding: identity", LENGTH),
    "padded chunk size": answer(CHUNKED, body=CHUNKS.replace(b"\r\n", b"  \r\n", 1)),
    "chunks with bare LF": answer(CHUNKED, body=CHUNKS.replace(b"\r\n", b"\n")),
    "odd chunk extension": answer(CHUNKED, body=CHUNKS.replace(b"\r\n", b'; a b="\r\n', 1)),
    "odd trailer": answer(CHUNKED, body=CHUNKS[:-2] + b"no colon\r\n\r\n"),
    "bytes after the body": answer(LENGTH, body=PAGE + b"<!-- cached -->\0"),
    "bytes after the chunks": answer(CHUNKED, body=CHUNKS + b"<!-- cached -->"),
    "space before the colon": answer(b"Expires : 0", LENGTH),
    "no colon": answer(b"PHP Warning in line 3", LENGTH),
    "no name": answer(b": x", LENGTH),
    "odd names": answer(b"Cache Control: no", "Größe: 1".encode(), b"A(b): 1", LENGTH),
    "folded": answer(b"X-A: one", b"\ttwo", LENGTH),
    "control characters": answer(b"X-A: \x01\x7f\xff", LENGTH),
    "bare LF": answer(LENGTH, end=b"\n"),
    "no reason": answer(LENGTH, status=b"HTTP/1.1 200"),
    "no status": answer(LENGTH, status=b"HTTP/1.1"),
    "odd status line": answer(LENGTH, status=b"http/1.1   200OK"),
    "version 2": answer(LENGTH, status=b"HTTP/2 200 OK"),
    "byte order mark": b"\xef\xbb\xbf" + answer(LENGTH),
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink : </a>\r\n\r\n" + answer(LENGTH, LENGTH),
    "2,000 headers": answer(*[b"X-%d: 1" % number for number in range(2000)], LENGTH),
    "a header of 100 kB": answer(b"X-A: " + b"a" * 100_000, LENGTH),
    "250,000 carriage returns": answer(b"X-A: 1" + b"\r" * 250_000 + b"X-B: 2", LENGTH),
    "x-gzip": coded(b"X-Gzip", ZIPPED),
    "gzip twice": coded(b"gzip, gzip", gzip.compress(ZIPPED)),
    "two codings": coded(b"gzip\r\nContent-Encoding: br", brotli.compress(ZIPPED)),
    "comment after gzip": coded(b"gzip", ZIPPED + b"<!-- 0.2 s -->"),
    "comment after deflate": coded(b"deflate", zlib.compress(PAGE) + b"<!-- 0.2 s -->"),
    "comment after Brotli": coded(b"br", brotli.compress(PAGE) + b"<!-- 0.2 s -->"),
    "no gzip trailer": coded(b"gzip", ZIPPED[:-8]),
    "wrong gzip checksum": coded(b"gzip", ZIPPED[:-8] + bytes(8)),
    "length before gzip": answer(b"Content-Encoding: gzip", b"Content-Length: 999", body=ZIPPED),
    "a charset as the coding": coded(b"UTF-8", PAGE),
}
REFUSED = {
    "two lengths": answer(LENGTH, b"Content-Length: 3"),
    "huge headers": answer(*[b"X-%d: %b" % (n, b"a" * 60_000) for n in range(150)], LENGTH),
    "not HTTP": b"SSH-2.0-OpenSSH_9.2\r\n",
    "a bad chunk": answer(CHUNKED, body=b"zz\r\n"),
    "no last chunk": answer(CHUNKED, body=CHUNKS[:-5]),
    "layers of padding": coded(
        b"gzip, gzip", gzip.compress(ZIPPED[:10] + b"\0\0\0\xff\xff" * 10**6)
    ),
}


class RawServer(socketserver.ThreadingTCPServer):
    """Answers each request with ``parts``, and hangs up."""

    daemon_threads = True
    parts = ()

    def finish_request(self, connection, address):
        with suppress(OSError):
            connection.recv(65536)
            for number, part in enumerate(self.parts):
                time.sleep(0.005 * bool(number))
                connection.sendall(part)


@pytest.fixture(scope="module")
def fetch():
    """``fetch(*parts)`` gives the Response or FetchError for an answer sent in those parts."""
    config = Config({"allow_addresses": "loopback", "httpproxy_enabled": False})
    handler = HttpHandler(config, AddressGuard(config))

    def get(*parts, **meta):
        server.parts = parts
        meta = {"download_maxsize": 100_000, "download_timeout": 10} | meta
        request = Request(f"http://127.0.0.1:{server.server_address[1]}/", meta=meta)
        try:
            return runner.run(handler.download_request(request))
        except FetchError as error:
            return error

    with RawServer(("127.0.0.1", 0), None) as server, asyncio.Runner() as runner:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield get
        runner.run(handler.close())
        server.shutdown()


@pytest.mark.parametrize("case", LOADED)
def test_a_careless_answer_is_loaded_however_it_is_split(fetch, case):
    data = LOADED[case]
    end = data.rindex(b"Content-Type")
    for parts in ([data], [data[:3], data[3:end], data[end:-9], data[-9:]]):
        response = fetch(*parts)
        assert (response.status, response.body, response.flags) == (200, PAGE, [])
        assert response.css("title::text").get() == "Tides"


@pytest.mark.parametrize("case", REFUSED)
def test_an_unusable_answer_fails_alone(fetch, case):
    assert fetch(REFUSED[case]).reason == "bad-response"
    assert fetch(answer(LENGTH)).body == PAGE


def test_large_chunks_arrive_whole_wherever_they_are_split(fetch):
    chance = random.Random(2)
    parts = [chance.randbytes(chance.choice([1, 15, 16, 4096, 300_000])) for _ in range(60)]
    data = answer(CHUNKED, body=b"".join(b"%X\r\n%b\r\n" % (len(p), p) for p in [*parts, b""]))
    cuts = [0, *sorted(chance.sample(range(len(data)), 20)), len(data)]
    response = fetch(*(data[a:b] for a, b in pairwise(cuts)), download_maxsize=0)
    assert response.body == b"".join(parts)


def test_repaired_headers_keep_their_meaning(fetch):
    headers = fetch(answer(b"X-Robots-Tag : noindex,", b" nofollow", b"junk", LENGTH)).headers
    assert headers["X-Robots-Tag"] == b"noindex, nofollow"


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 99\r\n\r\nshort",
        b"Content-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain",
        CHUNKED + b"\r\n\r\nzz\r\n",
        b"",
    ],
)
def test_a_redirect_needs_no_body(fetch, rest):
    response = fetch(b"HTTP/1.1 301 Moved\r\nLocation: /new\r\n" + rest)
    assert (response.status, response.headers["Location"]) == (301, b"/new")


def test_a_cut_stream_is_marked(fetch):
    response = fetch(coded(b"gzip", gzip.compress(RULES)[:-40]))
    assert response.body.startswith(b"User-agent")
    assert "truncated" in response.flags
    lost = fetch(answer(b"Content-Length: 99"), webmine_plain=True, download_fail_on_dataloss=False)
    assert "dataloss" in lost.flags


def test_a_robots_txt_is_decoded_or_refused(fetch):
    packed = gzip.compress(RULES)
    for coding, body in [
        (b"x-gzip", packed),
        (b"identity", packed),
        (b"gzip", gzip.compress(packed)),
        (b"utf-8", RULES),
        (b"", zstd.compress(RULES)),
    ]:
        assert fetch(coded(coding, body), webmine_robots=True).body == RULES
    for coding, body in [
        (b"compress", b"\x1f\x9d\x90\x55\xe6\x94\x91"),
        (b"x-brotli", brotli.compress(RULES)),
        (b"gzip", packed[:-40]),
        (b"gzip", packed[:12]),
        (b"", packed[:-40]),
        (b"br", RULES),
    ]:
        assert fetch(coded(coding, body), webmine_robots=True).retry


@given(st.lists(st.binary(max_size=40), min_size=1, max_size=3), st.integers(1, 30))
def test_streams_decode_alike_wherever_they_are_split(texts, size):
    def named(text):
        return b"\x1f\x8b\x08\x1c" + bytes(6) + b"\x01\x00xname\0note\0" + gzip.compress(text)[10:]

    for coding, pack in [("gzip", named), ("zstd", zstd.compress)]:
        data, decoder = b"".join(map(pack, texts)) + b"<!-- end -->", BodyDecoder([coding], 0)
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        assert b"".join(b"".join(decoder.decode(each)) for each in chunks) == b"".join(texts)
        assert decoder.complete


def test_an_old_tls_server_is_loaded_and_still_verified(serve, tmp_path):
    tls = self_signed(tmp_path / "ca.pem", rsa_key=True)
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("AES128-GCM-SHA256")
    request = Request(serve({"/": "ok"}, tls=tls).url(), meta={"webmine_seed": True, "proxy": None})

    async def get(config):
        handler = HttpHandler(config, AddressGuard(config))
        try:
            return await handler.download_request(request)
        finally:
            await handler.close()

    assert asyncio.run(get(Config({"ca_file": str(tmp_path / "ca.pem")}))).body == b"ok"
    with pytest.raises(FetchError, match="certificate"):
        asyncio.run(get(Config()))
    # Python's OpenSSL cannot be made to serve without RFC 5746.
    assert tls_context(Config()).options & getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 4)


@pytest.mark.parametrize("name", [each for each in LOADED if "length" in each])
def test_a_spider_too_gets_a_page_with_an_odd_length(fetch, name):
    assert fetch(LOADED[name], webmine_plain=True).body == PAGE
