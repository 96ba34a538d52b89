"""An application whose pages are routes, behind a login."""

import json

import pytest

from tests.rendering.test_crawl import pytestmark  # noqa: F401
from tests.support.members import PASSWORD, Members, profile
from tests.support.site import Reply, html, prose
from webmine.store.pages import iter_pages
from webmine.web.app import create_app

SHELL = """<!doctype html><link rel=canonical href=/><div id=root></div><script>
const name = location.hash.replace(/^#!?\\//, '') || 'home';
fetch('/text/' + name).then(answer => answer.text()).then(text => {
    document.title = name;
    root.innerHTML = `<p>${text}</p><a class=nav-link href="#/tides">Tides</a>
        <a href="#!/seals">Seals</a> <a href="#/tides?id=spring">Spring</a>
        <a href="#/">Home</a> <a href="#top">Top</a> <a href="#/logout">Leave</a>`;
});
</script>"""


@pytest.mark.slow
def test_routes_are_pages_through_an_expiring_session(webmine, serve, db, config, tmp_path):
    texts = {f"/text/{n}": Reply(f"{n}word {prose(n)}") for n in ("home", "tides", "seals")}
    site = serve(Members("401", lifetime=5, pages={"/": SHELL} | texts))
    options = profile(tmp_path, site, fields=f'{{ user = "ann", pass = "{PASSWORD}" }}')
    webmine.run("crawl", site.url(), "--delay", 0.01, "--render", "auto", *options)

    pages = {page.url.removeprefix(site.url()): page for page in iter_pages(db)}
    assert {route: page.text.split()[0] for route, page in pages.items()} == {
        "": "homeword",
        "#/tides": "tidesword",
        "#!/seals": "sealsword",
    }
    assert site.routes.posts == 2
    assert site.url("/#!/seals") in [link.url for link in pages["#/tides"].links]
    assert webmine.json("search", "tidesword")["hits"][0]["url"] == site.url("/#/tides")
    assert webmine.json("why", site.url("/#/tides"))["page"]["title"] == "tides"
    client = create_app(config).test_client()
    copy = client.get("/cached", query_string={"url": site.url("/#/tides")}).text
    assert "tidesword" in copy
    assert f'href="{site.url("/#!/seals")}"' in copy


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "target"), [("auto", "/app#/guide"), ("never", "/app")])
def test_a_redirect_leads_to_its_route(webmine, serve, db, mode, target):
    page = html("app") + "<script>document.title = location.hash</script>"
    site = serve({"/": Reply("", 302, {"Location": "/app#/guide"}), "/app": page})
    webmine.crawl(site.url(), "--render", mode)
    assert [page.url for page in iter_pages(db)] == [site.url(target)]
    webmine.crawl("--refresh")
    assert db.fetches.count_documents({"status": 302}) == 1


@pytest.mark.slow
def test_a_script_that_is_always_refused_stops_no_crawl(webmine, serve, db):
    script = "<script>fetch('/api/notices')</script>"
    pages = {"/": html("home", "/a") + script, "/a": html("a") + script}
    site = serve(pages | {"/api/notices": Reply("", 401)})
    token = f"-sHOST_HEADERS={json.dumps({site.host: {'Authorization': 'Bearer key'}})}"
    webmine.crawl(site.url(), "--render", "always", token)
    assert {page.title for page in iter_pages(db)} == {"home", "a"}


@pytest.mark.slow
def test_a_rendered_login_form_is_sent_in_its_pages_encoding(webmine, serve, tmp_path):
    page = "<form method=post action=/in><input name=user></form><script>1</script>"
    page += "<form><input name=matches></form>"
    door = Reply(page, headers={"Content-Type": "text/html; charset=iso-8859-1"})
    site = serve({"/door": door, "/in": "Welcome", "/": html("home")})
    options = profile(tmp_path, site, fields='{ user = "jörg" }')
    webmine.crawl(site.url(), "--render", "auto", *options)
    assert [hit.headers.get_payload() for hit in site.log if hit.path == "/in"] == ["user=j%F6rg"]


@pytest.mark.slow
def test_selectors_see_the_attributes_of_the_root(webmine, serve, db):
    body = f"<main><p>{prose('kept')}</p><p class=other>numbat {prose('other')}</p></main>"
    script = "<script>document.documentElement.lang = 'en'</script>"
    site = serve({"/": f"<!doctype html><html class=docs><title>Home</title>{body}{script}"})
    webmine.crawl(site.url(), "--render", "always", "-sTEXT_DROP=html.docs[lang=en] .other")
    [page] = iter_pages(db)
    assert page.text
    assert "numbat" not in page.text
