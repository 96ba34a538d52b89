import asyncio
import gzip
import itertools
import os
import socket
import time
import tracemalloc
import zlib
from base64 import b64encode

import brotli
import psutil
import pytest
from scrapy import Request

from tests.support.network import RESOLVER, self_signed
from tests.support.site import Reply, redirect
from webmine.config import Config
from webmine.errors import FetchError, UsageError
from webmine.handlers import connections, cookies
from webmine.handlers.address_guard import AddressGuard
from webmine.handlers.file import FileHandler
from webmine.handlers.http import HttpHandler, check_settings
from webmine.handlers.proxies import ProxySelector, is_denial
from webmine.utils.compression import zstd

LOGIN = "Basic " + b64encode(b"ann:s@fe").decode()


@pytest.fixture
def client(monkeypatch):
    """``client(**settings)`` returns a function that fetches, giving a Response or a FetchError."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    handlers = []

    def build(**settings):
        config = Config({"resolver": RESOLVER, "allow_addresses": "loopback"} | settings)
        handlers.append(handler := HttpHandler(config, AddressGuard(config)))

        def get(url, headers=None, **meta):
            request = Request(url, headers=headers, meta={"verbatim_url": True} | meta)
            try:
                return runner.run(handler.download_request(request))
            except FetchError as error:
                return error

        return get

    with asyncio.Runner() as runner:
        yield build
        for handler in handlers:
            runner.run(handler.close())


def hang_up(hit):
    raise OSError


def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


def test_the_url_is_sent_as_written(serve, client):
    paths = ["/wiki.php?/staff/list", "/doc?print", "/50%25/C%23/%3b%2F%7e", "/a|b[1]?", "/?", "/%"]
    site, get = serve(lambda hit: "ok"), client()
    assert [get(site.url(path)).body for path in paths] == [b"ok"] * len(paths)
    assert site.paths == paths


def test_a_redirect_or_an_error_is_returned_as_it_is(serve, client):
    long = "x" * 20_000
    site, get = serve({"/a": redirect("/b"), "/c": Reply("", 503, {"x-LONG": long})}), client()
    assert get(site.url("/a")).headers["location"] == b"/b"
    assert get(site.url("/c")).headers["X-Long"] == long.encode()
    assert site.paths == ["/a", "/c"]


@pytest.mark.parametrize(
    ("settings", "agent"),
    [
        ({"agent_version": "2"}, "webmine/2"),
        (
            {"agent_name": "Lab", "agent_version": "2", "agent_url": "u", "agent_email": "e"},
            "Lab/2 (u; e)",
        ),
        ({"user_agent": "Mine", "agent_name": "Lab"}, "Mine"),
    ],
)
def test_the_agent(serve, client, settings, agent):
    site = serve({})
    client(**settings)(site.url())
    assert site.log[0].headers.get_all("User-Agent") == [agent]


def test_a_requests_headers_beat_the_defaults(serve, client):
    site = serve({})
    client(default_request_headers={"accept-language": "de", "x-a": "1"})(site.url(), {"X-A": "2"})
    assert site.log[0].headers["Accept-Language"] == "de"
    assert site.log[0].headers.get_all("X-A") == ["2"]


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("zstd", zstd.compress),
    ],
)
def test_bodies_are_decoded_and_capped_while_decoding(serve, client, coding, pack):
    bodies = {"/small": b"Hello", "/exact": b" " * 2_000_000, "/bomb": b" " * 50_000_000}
    headers = {"Content-Encoding": coding}
    site = serve({path: Reply(pack(body), headers=headers) for path, body in bodies.items()})
    get = client(download_maxsize=2_000_000)
    small = get(site.url("/small"))
    assert (small.body, small.headers.get("Content-Encoding")) == (b"Hello", None)
    assert get(site.url("/exact")).flags == []
    tracemalloc.start()
    bomb = get(site.url("/bomb"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (bomb.body, bomb.flags) == (bodies["/exact"], ["truncated"])
    assert peak < 20_000_000
    assert get(site.url("/small"), download_maxsize=2).body == b"He"


def test_the_deadline_covers_a_trickling_body(serve, client):
    drip = (time.sleep(0.05) or b"x" for _ in itertools.count())
    error = client()(serve({"/": Reply(drip)}).url(), download_timeout=0.4)
    assert (error.reason, error.retry, error.host_wide) == ("timeout", True, False)


@pytest.mark.slow
def test_the_idle_timeout_spares_a_steady_download(serve, client):
    drip = (time.sleep(0.05) or b"x" for _ in range(80))
    site, get = serve({"/": Reply(drip), "/silent": Reply(wait=9)}), client(idle_timeout=3)
    assert get(site.url()).body == b"x" * 80
    assert get(site.url("/silent")).reason == "timeout"


def test_only_a_sitemap_may_pass_the_default_size_limit(serve, client, tmp_path):
    padding = b" " * (33 * 1024**2)
    sitemap = b"<urlset>" + padding + b"</urlset>"
    packed = Reply(gzip.compress(sitemap, 1), headers={"Content-Encoding": "gzip"})
    site, get = serve({"/map": sitemap, "/packed": packed, "/page": b"<p>" + padding}), client()
    assert [get(site.url(path)).flags for path in site.routes] == [[], [], ["truncated"]]
    assert len(client(download_maxsize=1000)(site.url("/map")).body) == 1000
    (tmp_path / "map.xml").write_bytes(sitemap)
    reading = FileHandler(Config()).download_request(Request((tmp_path / "map.xml").as_uri()))
    assert len(asyncio.run(reading).body) == len(sitemap)


def test_faults_are_named(serve, client):
    site = serve(
        {
            "/short": Reply("abc", headers={"Content-Length": 9, "Connection": "close"}),
            "/not-gzip": Reply("abc" * 9, headers={"Content-Encoding": "gzip"}),
            "/garbage": Reply("", status=99999),
        }
    )
    get = client()
    assert {get(site.url(path)).reason for path in site.routes} == {"bad-response"}
    assert get("http://nowhere.invalid/").reason == "dns"
    refused = get(f"http://127.0.0.1:{closed_port()}/")
    assert (refused.reason, refused.host_wide) == ("connection", True)
    assert get(site.url(), {"X-A": "a\r\nX-B: b"}).reason == "bad-request"


def test_a_request_is_repeated_only_on_a_kept_connection(serve, client):
    site, get = serve({"/": "ok", "/drop": hang_up}), client()
    assert get(site.url("/drop")).reason == "connection"
    assert site.paths == ["/drop"]
    get(site.url())
    get(site.url("/drop"))
    assert site.paths == ["/drop", "/", "/drop", "/drop"]


def test_idle_connections_are_bounded(serve, client, monkeypatch):
    monkeypatch.setattr(connections, "MAX_KEPT_CONNECTIONS", 5)
    site, get = serve({"/": "ok"}), client()
    assert all(get(f"http://host{n}.test:{site.port}/").status == 200 for n in range(20))
    get("http://nowhere.invalid/")
    sockets = psutil.Process().net_connections()
    assert sum(bool(each.raddr) and each.raddr.port == site.port for each in sockets) == 5


def test_the_guard_holds_for_names_and_literals_until_a_seed_opens_it(serve, client):
    site, get = serve({"/": "ok"}), client(allow_addresses=[])
    for host in ("127.0.0.1", "[::ffff:7f00:1]", "inside.test"):
        assert get(f"http://{host}:{site.port}/").reason == "private-address"
    assert site.log == []
    assert get(site.url(), webmine_seed=True).status == 200
    assert get(f"http://inside.test:{site.port}/").status == 200


def test_certificates(serve, client, tmp_path):
    site = serve({"/": "ok"}, tls=self_signed(tmp_path / "ca.pem"))
    assert "self-signed" in client()(site.url()).detail
    trusting = client(ca_file=str(tmp_path / "ca.pem"))
    error = trusting(f"https://other.test:{site.port}/")
    assert (error.reason, "WEBMINE_CA_FILE" in error.detail) == ("certificate", False)
    assert site.log == []
    assert trusting(site.url()).body == b"ok"
    assert client(download_verify_certificates=False)(site.url()).body == b"ok"


def test_a_sites_own_certificate_can_be_trusted_without_its_authority(serve, client, tmp_path):
    site = serve({"/": "ok"}, tls=self_signed(tmp_path / "site.pem", issuer="CN=an authority"))
    assert "intermediate certificate in WEBMINE_CA_FILE" in client()(site.url()).detail
    assert client(ca_file=str(tmp_path / "site.pem"))(site.url()).body == b"ok"


def test_credentials_go_to_their_host_alone(serve, client):
    site = serve({})
    get = client(
        basic_auth={f"A.test:{site.port}": "ann:s@fe", f"https://b.test:{site.port}/": "ann:s@fe"},
        host_headers={f"http://a.test:{site.port}": {"x-key": "k"}},
    )
    for name in ("a.test", "sub.a.test", "b.test"):
        get(f"http://{name}:{site.port}/")
    sent = [(hit.headers["Authorization"], hit.headers["X-Key"]) for hit in site.log]
    assert sent == [(LOGIN, "k"), (None, None), (None, None)]


def test_cookies_return_to_their_site_alone(serve, client):
    replies = {
        "/own": Reply(headers={"Set-Cookie": "own=a/b=; Path=/"}),
        "/wide": Reply(headers={"Set-Cookie": "wide=1; Domain=a.test"}),
        "/all": Reply(headers={"Set-Cookie": "all=1; Domain=test"}),
    }
    site, get = serve(replies), client()
    for path in replies:
        get(f"http://www.a.test:{site.port}{path}")
    for name in ("www.a.test", "a.test", "b.test"):
        get(f"http://{name}:{site.port}/")
    sent = [set((hit.headers["Cookie"] or "").split("; ")) - {"all=1"} for hit in site.log[3:]]
    assert sent == [{"own=a/b=", "wide=1"}, {"wide=1"}, {""}]
    assert site.log[-1].headers["Cookie"] is None
    without = client(cookies_enabled=False)
    without(site.url("/own"))
    without(site.url())
    assert site.log[-1].headers["Cookie"] is None


@pytest.mark.parametrize(
    "cookie", ["a b=1", "a=\xff", 'a="\\012"', "=", "a=1; Max-Age=" + "9" * 400]
)
def test_a_broken_cookie_costs_no_page(serve, client, caplog, cookie):
    site, get = serve({"/": Reply(headers={"Set-Cookie": cookie})}), client()
    assert [get(site.url()).status for _ in range(2)] == [200, 200]
    assert not caplog.records


@pytest.mark.parametrize(
    ("received", "sent"),
    [
        (b'city="New York"', b'city="New York"'),
        (b'a="x\\073y"; Path=/', b'a="x\\073y"'),
        (b'a={"b": 1}', b'a={"b": 1}'),
        ("a=é".encode(), "a=é".encode()),
        (b"a=\xe9t\xe9", b"a=%E9t%E9"),
        ("a=1; expires=Sa, 01 Mär 2091 10:00:00 GMT".encode(), b"a=1"),
        (b"a=1;\tHttpOnly", b"a=1"),
    ],
)
def test_a_cookie_goes_back_as_it_came(serve, client, received, sent):
    site, get = serve({"/": Reply(headers={"Set-Cookie": received.decode("latin-1")})}), client()
    for _ in range(2):
        get(site.url())
    assert site.log[-1].headers["Cookie"].encode("latin-1") == sent


def test_a_jar_stays_small_and_keeps_the_newest(serve, client):
    site = serve(lambda hit: Reply(headers={"Set-Cookie": f"c{hit.path[1:]}={'x' * 500}"}))
    get = client()
    for number in range(50):
        get(site.url(f"/{number}"))
    assert "c48=" in site.log[-1].headers["Cookie"]
    assert len(site.log[-1].headers["Cookie"]) < cookies.MAX_JAR_BYTES + 100


def test_a_proxy_by_setting_variable_or_meta(serve, client, monkeypatch):
    proxy, site = serve(lambda hit: "proxied"), serve({"/": "direct"})
    address = f"http://ann:s%40fe@{proxy.host}"
    get = client(proxy=address, allow_addresses=[])
    assert get("http://only-the-proxy-knows.invalid/a?b").body == b"proxied"
    assert proxy.paths == ["http://only-the-proxy-knows.invalid/a?b"]
    assert proxy.log[0].headers["Proxy-Authorization"] == LOGIN
    assert proxy.log[0].headers["Authorization"] is None
    assert get(site.url()).reason == "private-address"

    monkeypatch.setenv("http_proxy", proxy.host)
    monkeypatch.setenv("no_proxy", "x.example, .direct.test")
    get = client()
    assert get(site.url()).body == b"proxied"
    assert get(f"http://www.direct.test:{site.port}/").body == b"direct"
    assert get(site.url(), proxy=None).body == b"direct"
    assert client(httpproxy_enabled="false")(site.url()).body == b"direct"
    assert client(no_proxy="*")(site.url(), proxy=address).body == b"proxied"
    assert not any(hit.headers["Proxy-Authorization"] for hit in site.log)


@pytest.mark.parametrize(
    ("direct", "host", "is_direct"),
    [
        ("localhost,127.0.0.0/8", "127.0.0.1:8000", True),
        ("127.0.0.0/8, ::1", "[::1]:8000", True),
        ("fd00::/8", "[fd00::2]", True),
        ("a.test b.test", "www.b.test", True),
        ("10.0.0.0/8 ::/0", "127.0.0.1", False),
        ("10.0.0.0/8", "ten.test", False),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, direct, host, is_direct):
    monkeypatch.setenv("no_proxy", direct)
    selector = ProxySelector(Config({"WEBMINE_PROXY": "proxy.test:3128"}))
    assert (selector.choose("http", host) is None) == is_direct


@pytest.mark.parametrize(
    ("written", "sent"),
    [("ü:%E2%82%AC", "ü:€".encode()), ("a:%FC%25", b"a:\xfc%"), ("a", b"a:"), (":b", b":b")],
)
def test_a_proxys_login_is_sent_as_written(serve, client, written, sent):
    proxy = serve(lambda hit: "proxied")
    client(proxy=f"http://{written}@{proxy.host}")("http://a.invalid/")
    assert proxy.log[0].headers["Proxy-Authorization"] == f"Basic {b64encode(sent).decode()}"


@pytest.mark.parametrize(
    ("status", "headers", "is_proxys"),
    [
        (401, {"Server": "tinyproxy/1.11.1"}, True),
        (403, {"Proxy-Status": "gate; error=http_request_denied"}, True),
        (403, {"Proxy-Status": "gate; received-status=403"}, False),
        (404, {"X-Squid-Error": "ERR_FTP_NOT_FOUND 0"}, False),
    ],
)
def test_a_proxys_denial_is_told_by_its_marks(status, headers, is_proxys):
    assert is_denial(status, headers) == is_proxys


def test_an_https_proxy_is_verified_as_a_site_is(serve, client, tmp_path):
    proxy = serve(lambda hit: "proxied", tls=self_signed(tmp_path / "ca.pem"))
    error = client(proxy=proxy.url(""))("http://a.invalid/")
    assert (error.reason, "WEBMINE_CA_FILE" in error.detail) == ("proxy", True)
    trusting = client(proxy=proxy.url(""), ca_file=str(tmp_path / "ca.pem"))
    assert trusting("http://a.invalid/").body == b"proxied"


def test_a_proxy_is_asked_to_revalidate(serve, client):
    proxy, site = serve(lambda hit: "proxied"), serve({"/": "direct"})
    client(proxy=proxy.url(""))(site.url())
    client()(site.url())
    assert [hit.headers["Cache-Control"] for hit in (*proxy.log, *site.log)] == ["max-age=0", None]


def test_a_proxys_faults_do_not_show_its_password(serve, client):
    for host in (serve({}).host, f"127.0.0.1:{closed_port()}"):
        error = client(proxy=f"http://ann:secret@{host}")("https://a.invalid/")
        assert error.reason == "proxy"
        assert "secret" not in str(error)


@pytest.mark.parametrize(
    "settings",
    [
        {"proxy": "socks5://ann:secret@127.0.0.1:1"},
        {"proxy": "http://ann:secret@127.0.0.1:port"},
        {"basic_auth": {"a.test": "secret"}},
        {"basic_auth": {"*.test": "ann:secret"}},
        {"host_headers": {"a.test": {"X-Key": "secret\nX: y"}}},
        {"default_request_headers": {"authorization": "secret"}},
        {"agent_description": "two\nlines"},
        {"ca_file": __file__},
        {"httpauth_user": "ann", "httpauth_pass": "secret"},
        {"download_bind_address": ["127.0.0.1"]},
        {"download_tls_min_version": "1.2"},
        {"downloader_client_tls_ciphers": "none-such"},
        {"resolver": "no.such.function"},
    ],
)
def test_bad_settings_are_refused_without_their_secrets(settings):
    with pytest.raises(UsageError) as refusal:
        check_settings(Config(settings))
    assert "secret" not in str(refusal.value)
