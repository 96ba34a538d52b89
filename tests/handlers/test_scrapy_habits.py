"""What a Scrapy developer expects of a download handler."""

import asyncio
import gzip
import ssl
from ipaddress import ip_address

import pytest
from scrapy import FormRequest, Request, Spider, exceptions, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, JsonResponse, Response, TextResponse, XmlResponse

from tests.support.network import RESOLVER, self_signed
from tests.support.site import Reply
from webmine.errors import FetchError
from webmine.handlers.file import FileHandler
from webmine.handlers.http import HttpHandler

PLAIN = {"webmine_plain": True}


@pytest.fixture
def scrapy_client():
    """A handler on Scrapy's own settings, all given as text, as ``-s`` and Scrapyd give them."""
    handlers = []

    def build(**settings):
        basics = {"WEBMINE_RESOLVER": RESOLVER, "WEBMINE_ALLOW_ADDRESSES": "loopback"}
        more = {"DOWNLOAD_TIMEOUT": "5", "DOWNLOAD_MAXSIZE": "1000", "HTTPPROXY_ENABLED": "0"}
        crawler = Crawler(Spider, basics | more | settings)
        handlers.append(handler := HttpHandler.from_crawler(crawler))

        def send(request):
            return runner.run(handler.download_request(request))

        send.crawler = crawler
        return send

    with asyncio.Runner() as runner:
        yield build
        for handler in handlers:
            runner.run(handler.close())


def test_responses_are_typed(serve, scrapy_client, tmp_path):
    kinds = {"text/html": HtmlResponse, "text/xml": XmlResponse, "text/plain": TextResponse}
    kinds |= {"application/json": JsonResponse, "image/png": Response}
    site = serve({f"/{kind}": Reply(b"\1", headers={"Content-Type": kind}) for kind in kinds})
    send = scrapy_client()
    assert {kind: type(send(Request(site.url(f"/{kind}")))) for kind in kinds} == kinds

    labels = {"Content-Type": "text/html; charset=latin-1", "Content-Encoding": "gzip"}
    site.routes["/"] = Reply(gzip.compress(b"<h1>Caf\xe9</h1>"), headers=labels)
    page = send(Request(site.url()))
    assert page.css("h1::text").get() == "Café"
    assert (page.ip_address, page.protocol) == (ip_address("127.0.0.1"), "HTTP/1.1")

    (tmp_path / "a.html").write_text("<h1>File</h1>")
    files = FileHandler.from_crawler(send.crawler)
    folder = asyncio.run(files.download_request(Request(tmp_path.as_uri() + "/")))
    file = asyncio.run(files.download_request(folder.follow(folder.css("a")[0])))
    assert file.css("h1::text").get() == "File"


def test_a_plain_request_gains_only_its_hosts_headers(serve, scrapy_client):
    site = serve({"/": Reply(headers={"Set-Cookie": "kept=1"})})
    send = scrapy_client(
        WEBMINE_HOST_HEADERS=f'{{"{site.host}": {{"X-Key": "k"}}}}',
        DEFAULT_REQUEST_HEADERS='{"Authorization": "left to the middleware"}',
        HTTPAUTH_USER="ann",
    )
    send(Request(site.url(), headers={"X-A": ["1", "2"], "X-None": None}, meta=PLAIN))
    send(FormRequest(site.url(), formdata={"q": "a b"}, cookies={"c": "1"}, meta=PLAIN))
    first, second = (hit.headers for hit in site.log)
    assert first.items() == [("Host", site.host), ("X-Key", "k"), ("X-A", "1"), ("X-A", "2")]
    assert set(second) == {"Host", "X-Key", "Content-Type", "Content-Length"}
    assert second.get_payload() == "q=a+b"


def test_a_body_that_is_stated_to_be_too_large_is_not_waited_for(serve, scrapy_client):
    site, send = (
        serve({"/": Reply(iter([b"x"]), headers={"Content-Length": 5000})}),
        scrapy_client(),
    )
    with pytest.raises(exceptions.DownloadCancelledError):
        send(Request(site.url(), meta=PLAIN))


def test_a_spider_sees_the_stated_length_and_the_certificate(serve, scrapy_client, tmp_path):
    body = gzip.compress(b"x" * 500)
    site = serve(
        {"/": Reply(body, headers={"Content-Encoding": "gzip"})},
        tls=self_signed(tmp_path / "ca.pem"),
    )
    response = scrapy_client()(Request(site.url(), headers={"X-Token": "a\n"}, meta=PLAIN))
    assert (len(response.body), int(response.headers["Content-Length"])) == (500, len(body))
    assert ssl.DER_cert_to_PEM_cert(response.certificate) in (tmp_path / "ca.pem").read_text()
    assert site.log[0].headers["X-Token"] == "a"


def test_a_proxys_login_reaches_the_proxy_alone(serve, scrapy_client):
    proxy, site, send = serve(lambda hit: "proxied"), serve({}), scrapy_client()
    login = {"Proxy-Authorization": "Basic eDp5"}
    country = PLAIN | {"proxy_headers": {"X-Country": "no"}}
    via = country | {"proxy": proxy.url("")}
    assert send(Request(site.url(), headers=login, meta=via)).body == b"proxied"
    send(Request(site.url(), headers=login, meta=country))
    assert proxy.log[0].headers["Proxy-Authorization"] == "Basic eDp5"
    assert site.log[0].headers["Proxy-Authorization"] is None
    assert (proxy.log[0].headers["X-Country"], site.log[0].headers["X-Country"]) == ("no", None)


def test_errors_are_scrapys_own_too(serve, scrapy_client):
    site = serve({"/slow": Reply(wait=0.3), "/bad": Reply(status=99999)})
    send = scrapy_client()
    with pytest.raises(exceptions.DownloadTimeoutError):
        send(Request(site.url("/slow"), meta={"download_timeout": 0.05}))
    with pytest.raises(exceptions.CannotResolveHostError):
        send(Request("http://nowhere.invalid/"))
    with pytest.raises(exceptions.DownloadFailedError):
        send(Request(site.url("/bad")))


def test_scrapys_settings_and_a_requests_cookies_take_effect(serve, scrapy_client):
    site = serve({})
    send = scrapy_client(
        HTTPAUTH_USER="x", HTTPAUTH_PASS="y", HTTPAUTH_DOMAIN="a.test", COMPRESSION_ENABLED="False"
    )
    send(Request(f"http://www.a.test:{site.port}/in/", cookies={"n": 1}))
    send(Request(f"http://www.a.test:{site.port}/"))
    send(Request(f"http://b.test:{site.port}/", cookies=[{"name": "m", "value": b"2"}]))
    sent = [(hit.headers["Authorization"], hit.headers["Cookie"]) for hit in site.log]
    assert sent == [("Basic eDp5", "n=1"), ("Basic eDp5", "n=1"), (None, "m=2")]
    assert site.log[0].headers["Accept-Encoding"] == "identity"


def test_the_bind_address(serve, scrapy_client):
    site, send = serve({}), scrapy_client(DOWNLOAD_BIND_ADDRESS="127.0.0.2")
    send(Request(site.url()))
    send(Request(site.url(), meta={"bindaddress": ("127.0.0.3", 0)}))
    assert [hit.client for hit in site.log] == ["127.0.0.2", "127.0.0.3"]


def test_tls_versions_and_ciphers(serve, scrapy_client, tmp_path):
    tls = self_signed(tmp_path / "ca.pem")
    tls.maximum_version = tls.minimum_version.TLSv1_2
    request = Request(serve({"/": "ok"}, tls=tls).url())
    assert scrapy_client(DOWNLOAD_TLS_MAX_VERSION="TLSv1.2")(request).body == b"ok"
    for narrow in (
        {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3"},
        {"DOWNLOADER_CLIENT_TLS_CIPHERS": "aRSA"},
    ):
        with pytest.raises(FetchError):
            scrapy_client(**narrow)(request)


def test_receivers_see_a_download_and_may_stop_it(serve, scrapy_client):
    site, send, seen = serve({"/": "body"}), scrapy_client(), []

    def on_bytes(data):
        seen.append(data)

    def on_headers(body_length, request):
        seen.append(body_length)
        raise exceptions.StopDownload(fail=request.meta["fail"])

    send.crawler.signals.connect(on_bytes, signals.bytes_received)
    assert send(Request(site.url())).body == b"body"
    send.crawler.signals.connect(on_headers, signals.headers_received)
    stopped = send(Request(site.url(), meta={"fail": False}))
    assert (stopped.body, stopped.flags, seen) == (b"", ["download_stopped"], [b"body", 4])
    too_large = PLAIN | {"fail": False, "download_maxsize": 2}
    assert send(Request(site.url(), meta=too_large)).flags == ["download_stopped"]
    with pytest.raises(exceptions.StopDownload):
        send(Request(site.url(), meta={"fail": True}))
