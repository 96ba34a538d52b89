"""A project made by ``scrapy startproject``, and a shop behind a login for its spiders."""

import json
from urllib.parse import parse_qs

from tests.support.site import Reply, html, prose, redirect

PASSWORD = "hunter2-correct-horse"


class Project:
    def __init__(self, webmine, spiders, settings=""):
        self.webmine = webmine
        webmine.run("startproject", "shop", ".", module="scrapy")
        self.folder = webmine.folder
        (self.folder / "shop" / "spiders" / "own.py").write_text(spiders)
        with (self.folder / "shop" / "settings.py").open("a") as file:
            file.write("\nDOWNLOAD_DELAY = 0\nLOG_LEVEL = 'INFO'\nFEED_MODE = 'append'\n")
            file.write(f"{settings}\n")

    def command(self, spider, feed, *arguments, addon=True):
        addons = ("-s", 'ADDONS={"webmine.Addon": 0}') if addon else ()
        return ("crawl", spider, "-o", f"{feed}.jsonl", *addons, *arguments)

    def start(self, *arguments, **options):
        """The log goes to a file, since nobody reads the pipe meanwhile."""
        words = self.command(*arguments, **options)
        return self.webmine.start(*words, "-s", "LOG_FILE=log", module="scrapy")

    def crawl(self, *arguments, expect=0, **options):
        words = self.command(*arguments, **options)
        return self.webmine.run(*words, expect=expect, module="scrapy")

    def items(self, *feeds):
        texts = [(self.folder / f"{feed}.jsonl").read_text() for feed in feeds]
        return {json.dumps(json.loads(line)) for text in texts for line in text.splitlines()}


class Shop:
    """Routes for ``Site``. Every page but the form needs the cookie of the latest login."""

    def __init__(self, products, wait=0.0):
        self.products = products
        self.wait = wait
        self.logins = 0

    def __call__(self, hit):
        path = hit.path
        if path == "/robots.txt":
            return Reply(
                "User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"}
            )
        if path == "/login":
            return self._login(parse_qs(hit.headers.get_payload() or ""))
        if f"session=open{self.logins}" not in (hit.headers["Cookie"] or ""):
            return redirect("/login")
        if path.startswith("/list/"):
            page = int(path[6:])
            links = [f"/product/{n}" for n in range(10 * page, 10 * page + 10)]
            more = [f"/list/{page + 1}"] if 10 * page + 10 < self.products else []
            return html(path, *links, *more, "/private/x", "/product/none", "/old")
        if path == "/old":
            return redirect("/product/3", 301)
        if path.startswith("/product/") and path[9:].isdigit():
            return Reply(html(path, "/list/0", text=f"kayak {prose(path)}"), wait=self.wait)
        return None

    def _login(self, form):
        if form == {"token": ["t0"], "password": [PASSWORD]}:
            self.logins += 1
            return redirect("/list/0", **{"Set-Cookie": f"session=open{self.logins}; Path=/"})
        fields = '<input type="hidden" name="token" value="t0"><input name="password">'
        return Reply(f'<form method="post">{fields}</form>', headers={"Set-Cookie": "session=new"})
