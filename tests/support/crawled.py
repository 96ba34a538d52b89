"""One real crawl that the tests of a module share."""

from contextlib import contextmanager
from uuid import uuid4

from tests.support.commands import Webmine
from tests.support.site import Site
from webmine.config import Config
from webmine.crawl.explain import explain_url
from webmine.store.database import drop_database, open_database
from webmine.store.pages import find_page, iter_pages
from webmine.urls.normalize import url_id


class Crawled:
    def __init__(self, webmine):
        self.webmine = webmine
        self.sites = {}
        self.config = Config.load({"WEBMINE_CRAWL": webmine.name})

    def serve(self, name, routes, **options):
        self.sites[name] = Site(routes, **options)
        return self.sites[name]

    def crawl(self, *arguments, **settings):
        pairs = [f"--set={key}={value}" for key, value in settings.items()]
        self.result = self.webmine.run("crawl", "--no-index", *arguments, *pairs)

    @property
    def db(self):
        return open_database(self.config)

    def record(self, url):
        return self.db.urls.find_one({"_id": url_id(url)})

    def reason(self, url):
        return self.record(url).get("reason")

    def why(self, url):
        return explain_url(self.db, self.config, url)

    def page(self, url):
        return find_page(self.db, url)

    def stored(self, site):
        """Return the paths of a site's pages."""
        return {p.url.removeprefix(site.url("")) for p in iter_pages(self.db, {"host": site.host})}


@contextmanager
def crawled(tmp_path_factory):
    with Webmine(f"t{uuid4().hex[:12]}", tmp_path_factory.mktemp("crawl")) as webmine:
        crawl = Crawled(webmine)
        try:
            yield crawl
            drop_database(crawl.db)
        finally:
            for site in crawl.sites.values():
                site.close()
