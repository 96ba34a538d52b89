"""The file and FTP handlers, asked directly and then through a crawl."""

import asyncio
import os
import re
import socket
from urllib.parse import quote

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler

from tests.support.documents import found, pages_of
from tests.support.trees import ODD, ftp_server, make_tree
from webmine.config import Config
from webmine.errors import FetchError
from webmine.handlers import listings
from webmine.handlers.file import FileHandler
from webmine.handlers.ftp import FtpHandler
from webmine.urls.normalize import resolve


@pytest.fixture
def tree(tmp_path):
    return make_tree(tmp_path)


def get(url, headers=None, seed=True, **settings):
    async def download():
        kind = FileHandler if url.startswith("file:") else FtpHandler
        defaults = {key: value for key, value in Config(settings).items() if key != "ADDONS"}
        handler = kind.from_crawler(Crawler(Spider, defaults))
        try:
            request = Request(url, headers=headers, meta={"webmine_seed": seed})
            return await handler.download_request(request)
        finally:
            await handler.close()

    return asyncio.run(download())


def fault(url, **options):
    with pytest.raises(FetchError) as caught:
        get(url, **options)
    return caught.value.reason


def listed(url, **settings):
    return re.findall('href="(?:\\./)?([^"]*)"', get(url, **settings).body.decode())


def moved_to(url):
    response = get(url)
    assert response.status == 301
    return resolve(response.headers["Location"].decode(), url)


@pytest.fixture(params=["file", "ftp"])
def base(request, tree):
    if request.param == "file":
        yield tree.as_uri() + "/"
    else:
        with ftp_server(tree) as url:
            yield url


def test_a_tree_answers_like_a_web_server(base, tree):
    assert {quote(ODD), "caf%E9.txt", "notes.txt", "sub/"} <= set(listed(base))
    assert ".hidden.txt" not in listed(base)
    assert ".hidden.txt" in listed(base, LIST_HIDDEN=True)
    assert b"<b>" not in get(base).body
    assert b"echidna" in get(base + quote(ODD)).body
    assert b"numbat" in get(base + "caf%E9.txt").body
    assert moved_to(base + "sub") == base + "sub/"
    assert get(base + "none.txt").status == get(base + "none/").status == 404
    assert fault(base + "sub/..%2Fnotes.txt") == "bad-request"

    cut = get(base + "notes.txt", DOWNLOAD_MAXSIZE=10)
    assert (cut.body, cut.flags) == (b"The wombat", ["truncated"])
    known = {"If-None-Match": cut.headers["ETag"]}
    assert get(base + "notes.txt", known).status == 304
    (tree / "notes.txt").write_text("Changed")
    assert get(base + "notes.txt", known).body == b"Changed"


def test_a_long_listing_comes_in_parts(base, monkeypatch):
    whole = listed(base)
    monkeypatch.setattr(listings, "NAMES_PER_LISTING", 4)
    assert listed(base) == [*whole[:4], "?part=1"]
    assert listed(base + "?part=1") == whole[4:]
    assert get(base + "?part=2").status == 404


def test_links_are_redirects_and_pipes_are_never_opened(tree):
    base = tree.as_uri() + "/"
    os.mkfifo(tree / "pipe")
    (tree / "knot").symlink_to("knot")
    assert moved_to(base + "sub/loop") == base
    assert moved_to(base + "sub/loop/sub/loop/notes.txt") == base + "notes.txt"
    assert moved_to(base + "out.txt") == (tree.parent / "outside.txt").as_uri()
    assert moved_to(base + "/sub//") == base + "sub/"
    assert get(base + "knot").status == 404
    assert "pipe" not in listed(base)
    assert fault(base + "pipe") == "not-a-file"


def test_an_unreadable_file_is_forbidden(tree, monkeypatch):
    (tree / "notes.txt").chmod(0)
    if os.geteuid() == 0:  # Root may read anything.
        real_open = os.open

        def open_as_user(path, *arguments, **options):
            if not os.stat(path).st_mode & 0o444:  # noqa: PTH116
                raise PermissionError(13, "Permission denied")
            return real_open(path, *arguments, **options)

        monkeypatch.setattr(os, "open", open_as_user)
    assert get((tree / "notes.txt").as_uri()).status == 403


def test_ftp_leaves_out_a_loop(tree):
    with ftp_server(tree) as base:
        assert listed(base + "sub/") == ["letter.docx"]


def test_ftp_finds_a_path_below_the_folder_where_the_login_lands(tree):
    with ftp_server(tree.parent, lands_in="/share") as base:
        for path in ("sub/", "notes.txt"):
            assert get(base + path).headers["Location"].decode() == f"/share/{path}"
        assert b"platypus" in get(base + "outside.txt").body
        assert get(base + "none.txt").status == 404


def test_ftp_names_a_servers_own_failures(tree):
    with ftp_server(tree, replies={"RETR": "550 Failed to open file."}) as base:
        assert [get(base + name).status for name in ("notes.txt", "none.txt")] == [403, 404]
    with (
        ftp_server(tree, replies={"PASS": "500 OOPS: cannot change directory"}) as base,
        pytest.raises(FetchError, match="cannot change directory"),
    ):
        get(base)


def test_ftp_with_only_the_oldest_commands(tree):
    with ftp_server(tree, without=("MLSD", "MLST", "MDTM", "SIZE", "OPTS", "LIST")) as base:
        assert {"notes.txt", "sub"} <= set(listed(base))
        assert b"wombat" in get(base + "notes.txt").body


def test_ftp_without_mlsd_still_tells_a_folder_from_a_file(tree):
    (tree / "my node.js").mkdir()
    with ftp_server(tree, without=("MLSD", "MLST")) as base:
        assert {"notes.txt", "my%20node.js/"} <= set(listed(base))
    with ftp_server(tree, without=("MLSD", "MLST"), replies={"LIST": "451 Busy."}) as base:
        assert {"notes.txt", "my%20node.js"} <= set(listed(base))


def test_ftp_login_guard_and_deadline(tree):
    with ftp_server(tree, login=("anna", "pä:ss")) as base:
        assert fault(base) == "login"
        assert "sub/" in listed(base, BASIC_AUTH={base: "anna:pä:ss"})
        assert fault(base, seed=False) == "private-address"
        assert fault(base + "a%0D%0ADELE%20notes.txt") == "bad-request"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"ftp://127.0.0.1:{silent.getsockname()[1]}/"
        assert fault(url, DOWNLOAD_TIMEOUT=0.2) == "timeout"


@pytest.mark.slow
def test_a_tree_is_crawled_searched_and_kept_up_to_date(base, tree, webmine):
    seed = base.rstrip("/")
    webmine.run("crawl", seed, "--delay", 0)
    assert found(webmine, "quokka") == {base + "sub/letter.docx"}
    assert found(webmine, "echidna") == {base + quote(ODD)}
    assert found(webmine, "numbat") == {base + "caf%E9.txt"}
    assert found(webmine, "dodo") == {base + "old.txt"}
    assert found(webmine, "platypus") == set()
    assert all(url.startswith(base) and "loop" not in url for url in pages_of(webmine))

    (tree / "notes.txt").write_text("The bilby took over the burrow.")
    (tree / "old.txt").unlink()
    (tree / "sub/new.txt").write_text("A kiwi has arrived.")
    webmine.run("crawl", seed, "--delay", 0)
    assert found(webmine, "bilby") == {base + "notes.txt"}
    assert found(webmine, "kiwi") == {base + "sub/new.txt"}
    assert found(webmine, "wombat") == found(webmine, "dodo") == set()
    assert found(webmine, "quokka") == {base + "sub/letter.docx"}


def test_what_windows_hides_is_not_listed():
    names = [b"~$plan.docx", b"Desktop.ini", b"$RECYCLE.BIN/", b"~plan.docx"]
    page = listings.listing(Request("file:///a/"), names, hidden=False)
    assert page.css("a::text").getall() == ["~plan.docx"]
