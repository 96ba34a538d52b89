import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.urls.normalize import (
    host_id,
    normal_form,
    resolve,
    resolve_page,
    url_id,
    without_login,
)

tails = st.lists(st.sampled_from([*"%?/.;&=[|^ aE2é", "%2e", "%25", "%41", "%2F", "%c3"])).map(
    "".join
)


def test_the_web_platform_tests_pass_but_for_fragments_and_logins(shared_data):
    cases = [json.loads(line) for line in (shared_data / "urls/cases.jsonl").open()]
    wrong = []
    for case in cases:
        try:
            got = resolve(case["input"], case["base"])
        except ValueError:
            got = None
        expected = case.get("href")
        if expected:
            scheme, _, authority, path = expected.partition("#")[0].split("/", 3)
            expected = f"{scheme}//{authority.split('@')[-1]}/{path}"
        if got != expected:
            wrong.append((case, got))
    assert len(cases) == 445
    assert wrong == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTP://Example.ORG:80/a/../b#top", "http://example.org/b"),
        ("http://example.org/%7Euser/%61", "http://example.org/~user/a"),
        ("http://example.org/caf%c3%a9", "http://example.org/café"),
        ("http://bücher.example/", "http://xn--bcher-kva.example/"),
        ("http://ann:secret@example.org/a?", "http://example.org/a"),
        ("http://example.org/a[1]", "http://example.org/a%5B1%5D"),
    ],
)
def test_spellings_of_one_url_share_an_id(one, other):
    assert url_id(resolve(one)) == url_id(resolve(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/labs/", "/labs"),
        ("/Map", "/map"),
        ("/p?docId=7", "/p?docid=7"),
        ("/a%2Fb", "/a/b"),
        ("/a%3Bb", "/a;b"),
        ("/aid/50%2541", "/aid/50A"),
        ("/doc?print", "/doc?print="),
        ("/?a=1&b=2", "/?b=2&a=1"),
        ("/" + "x" * 1500 + "1", "/" + "x" * 1500 + "2"),
    ],
)
def test_urls_that_a_server_can_tell_apart_stay_apart(one, other):
    ids = {url_id(resolve(path, "http://example.org/")) for path in (one, other)}
    assert len(ids) == 2
    assert all(each.startswith(host_id("example.org")) for each in ids)


@given(tails)
def test_the_canonical_form_is_stable(tail):
    once = normal_form(resolve("http://example.org/" + tail))
    assert normal_form(resolve(once)) == once


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("https://ann:se@cret@example.org/a@b", "https://example.org/a@b"),
        ("ann:secret@example.org", "example.org"),
        ("https://example.org/@ann", "https://example.org/@ann"),
    ],
)
def test_messages_leave_logins_out(typed, shown):
    assert without_login(typed) == shown


@pytest.mark.parametrize(
    ("href", "page"),
    [
        ("#/guide/café", "app/#/guide/caf%C3%A9"),
        ("../b#!/list?page=2", "b#!/list?page=2"),
        ("#/guide?id=setup", "app/#/guide"),
        ("#/item?id=12", "app/#/item?id=12"),
        ("#/guide#setup", "app/#/guide"),
        ("#/", "app/"),
        ("#top", "app/"),
    ],
)
def test_a_route_is_part_of_a_pages_url(href, page):
    assert resolve_page(href, "http://example.org/app/#/old") == f"http://example.org/{page}"
