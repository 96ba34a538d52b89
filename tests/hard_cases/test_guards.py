"""The address guard, certificates and credentials, through the real command.

A loopback proxy plays the public web and every target is a server of the test's own, so no
connection leaves the machine even if a guard fails.
"""

import json
from base64 import b64encode

import bson
import pytest

from tests.support.crawled import crawled
from tests.support.network import self_signed
from tests.support.site import Reply, html, redirect
from webmine.store.fetches import fetch_of_page

pytestmark = pytest.mark.slow


async def resolver(hostname):
    """Only the proxy knows the public name."""
    return ["127.0.0.1"] if hostname == "inside.test" else []


def test_a_public_page_cannot_lead_inside(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        inside = crawl.serve("inside", lambda hit: html("inside"))
        names = ["127.0.0.1", "[::ffff:7f00:1]", "inside.test"]
        targets = [f"http://{name}:{inside.port}/" for name in names]
        links = [*targets, f"http://2130706433:{inside.port}/decimal", "/go"]
        web = {
            "http://public.test/": html("public", *links),
            "http://public.test/go": redirect(inside.url("/by-redirect")),
            "http://public.test/robots.txt": f"Sitemap: {inside.url('/sitemap.xml')}",
        }
        proxy = crawl.serve("proxy", web)
        crawl.crawl(
            "http://public.test/",
            delay=0,
            scope="any",
            proxy=proxy.url(),
            no_proxy="127.0.0.1,inside.test",
            resolver=f"{__name__}.resolver",
        )
        assert inside.log == []
        assert set(proxy.paths) == set(web)
        for url in [*targets, inside.url("/decimal"), inside.url("/by-redirect")]:
            assert crawl.reason(url) == "private-address", url


def test_a_bad_certificate_fails_the_crawl_and_names_the_mend(webmine, serve, tmp_path):
    site = serve({"/": html("home")}, tls=self_signed(tmp_path / "ca.pem"))
    assert "WEBMINE_CA_FILE" in webmine.crawl(site.url(), expect=1).stderr
    assert site.log == []


def test_a_bad_setting_stops_the_crawl_before_it_starts(webmine, serve):
    site = serve({})
    result = webmine.crawl(site.url(), "-s", f"PROXY=socks5://ann:hunter2@{site.host}", expect=2)
    assert "SOCKS" in result.stderr
    assert "hunter2" not in result.stderr


def test_credentials_reach_their_hosts_and_nothing_else(tmp_path_factory):
    with crawled(tmp_path_factory) as crawl:
        other = crawl.serve("other", {"/": html("other")})
        home = Reply(html("home", "/go"), headers={"Set-Cookie": "login=hunter2; Path=/"})
        routes = {"/": home, "/go": redirect(other.url())}
        by_url, by_setting = crawl.serve("url", routes), crawl.serve("setting", routes)
        crawl.crawl(
            f"http://ann:hunter2@{by_url.host}/",
            by_setting.url(),
            delay=0,
            scope="any",
            log_level="DEBUG",
            basic_auth=json.dumps({by_setting.host: "bob:hunter2"}),
            host_headers=json.dumps({by_setting.host: {"X-Key": "hunter2"}}),
            proxy=f"http://carl:hunter2@{crawl.serve('proxy', {}).host}",
            no_proxy="*",
        )
        ann, bob = (b64encode(login).decode() for login in (b"ann:hunter2", b"bob:hunter2"))

        def sent(site):
            return {(hit.headers["Authorization"], hit.headers["X-Key"]) for hit in site.log}

        assert sent(by_url) == {(f"Basic {ann}", None)}
        assert sent(by_setting) == {(f"Basic {bob}", "hunter2")}
        assert sent(other) == {(None, None)}

        database = crawl.db.database
        stored = [doc for name in database.list_collection_names() for doc in database[name].find()]
        crawl.webmine.run("export", "warc", "-o", "all.warc")
        archive = (crawl.webmine.folder / "all.warc").read_text()
        assert by_url.url() in archive
        written = [
            archive,
            crawl.webmine.run("export", "pages").stdout,
            crawl.result.stdout + crawl.result.stderr,
            str([bson.encode(each) for each in stored]),
            str(fetch_of_page(crawl.db, by_setting.url())),
        ]
        assert not [secret for secret in ("hunter2", ann, bob) if secret in "".join(written)]
