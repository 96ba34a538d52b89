"""Two small sites for tests of the search pages, with a page that tries to act when shown."""

from tests.support.pages import NOON, make_page, store_pages
from tests.support.site import prose
from webmine.models import Fetch, Link, compress
from webmine.store.fetches import FetchWrite, fetch_id, save_fetches
from webmine.store.pages import PageWrite, save_pages
from webmine.urls.normalize import url_id

LIBRARY, TRICKY, PRIVATE = "http://a.test/library", "http://b.test/it's?a=%27&b", "http://b.test/x"
MARKUP = '<img src=x onerror="document.title=1">'
ACTIVE_PAGE = """<html><head><meta charset="windows-1252"><base href="http://b.test/sub/">
<meta http-equiv="refresh" content="0;url={0}refresh"><link rel="preconnect" href="{0}">
<link rel="stylesheet" href="{0}css"><style>@import "{0}import";</style></head>
<body onload="document.title='ran'"><script>document.title='ran'; fetch("{0}fetch")</script>
<h2 id="main" style="background:url({0}style)">Größe</h2><img src="{0}img" alt="A gull">
<iframe src="{0}frame"></iframe><video poster="{0}poster"></video><object data="{0}o"></object>
<svg><image href="{0}svg"/></svg><form action="{0}form"><input autofocus onfocus="alert(1)"></form>
<noscript><p>Quiet</p><img src="{0}noscript"></noscript></article></main>
<a href="javascript:alert(1)">script</a> <a href="next#part" ping="{0}ping">next</a>"""


def store_campus(db, elsewhere):
    """*elsewhere* is the address that the active page refers to."""

    def page(url, title, text, links=(), language="en", **values):
        return make_page(
            url, f"{text} {prose(url)}", links, title=title, language=language, **values
        )

    to_library = [Link(LIBRARY, ("Reading room",))]
    store_pages(
        db,
        [
            page(LIBRARY, "The library", "The library has long opening hours."),
            page("http://a.test/de", "Bibliothek", "Die library ist offen.", language="de"),
            page(
                "http://a.test/a.pdf", "Rules", f"library {MARKUP}", content_type="application/pdf"
            ),
            page(PRIVATE, "Minutes", "library minutes", noarchive=True),
            page("http://b.test/hidden", "Hidden", "library", excluded="noindex"),
            *(page(f"http://a.test/{n}", f"News {n}", "campus", to_library) for n in range(60)),
        ],
    )
    body = ACTIVE_PAGE.format(elsewhere).encode("cp1252")
    fetch = FetchWrite(Fetch(TRICKY, 200, NOON, body=body), 0, compress(body))
    tricky = page(TRICKY, f"Tricky\x0b {MARKUP}", f"tricky {MARKUP}", [Link(LIBRARY, (MARKUP,))])
    save_fetches(db, [fetch])
    save_pages(db, [PageWrite(tricky, fetch_id=fetch_id(url_id(TRICKY), 0))])
