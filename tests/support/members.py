"""A site behind a login form, whose sessions can expire."""

import threading
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl
from uuid import uuid4

from tests.support.site import Reply, html, redirect

PASSWORD = " s3cr&t päss"
PATHS = [f"/{n}" for n in range(24)]


def form(token="", action="/session"):
    return (
        "<title>Sign in</title><form action=/search><input name=q></form>"
        f'<form method=post action="{action}"><input type=hidden name=token value="{token}">'
        "<input name=user><input type=password name=pass><button name=go value=1>Go</button></form>"
    )


REFUSALS = {
    "redirect": lambda hit: redirect(f"/door?to={hit.path}"),
    "401": lambda hit: Reply("", 401),
    "403": lambda hit: Reply(form(), 403),
    "form": lambda hit: Reply(form()),
}
NOTICE = '<title>Login required - Wiki</title>Please <a href="/door?login&returnto=x">log in</a>.'


class Members:
    """The routes. A session serves *lifetime* requests, and a guest gets a new cookie each time."""

    def __init__(self, refusal="redirect", lifetime=1000, pages=None):
        self.refuse, self.lifetime = REFUSALS[refusal], lifetime
        self.pages = {"/": html("home", *PATHS)} | {path: html(path) for path in PATHS}
        self.pages |= pages or {}
        self.password, self.action = PASSWORD, "/session"
        self.sessions, self.posts, self.public = {}, 0, set()
        self._lock = threading.Lock()

    def __call__(self, hit):
        with self._lock:
            cookie = SimpleCookie(hit.headers.get("Cookie", "")).get("id")
            return self._answer(hit, cookie.value if cookie else "")

    def _answer(self, hit, session):
        new = uuid4().hex
        cookie = {"Set-Cookie": f"id={new}; Path=/"}
        if hit.path == "/robots.txt":
            return "User-agent: *\nDisallow: /door\nDisallow: /session"
        if hit.path.startswith("/door"):
            return Reply(form(new[:8], self.action), headers=cookie)
        if hit.path == "/session":
            self.posts += 1
            wanted = {"token": session[:8], "user": "ann", "pass": self.password, "go": "1"}
            if dict(parse_qsl(hit.headers.get_payload())) != wanted:
                return form()
            self.sessions[new] = self.lifetime
            return redirect("/welcome", 303, **cookie)
        if hit.path == "/welcome":
            return "Welcome"
        if hit.path in self.public:
            return self.pages[hit.path]
        if self.sessions.get(session, 0) <= 0:
            reply = self.refuse(hit)
            reply.headers |= cookie
            return reply
        self.sessions[session] -= 1
        page = self.pages.get(hit.path)
        return page(hit) if callable(page) else page


def profile(folder, *sites, fields='{ user = "ann", pass = "$MEMBERS_PASSWORD" }'):
    tables = [
        f'[login."{site.url("")}"]\npage = "/door"\n' + f"fields = {fields}\n" * bool(fields)
        for site in sites
    ]
    (folder / "site.toml").write_text("".join(tables))
    return "--config", folder / "site.toml"
