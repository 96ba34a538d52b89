import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.config import Config
from webmine.urls.normalize import resolve
from webmine.urls.robots import MAX_ROBOTS_BYTES, RobotsRules, agent_names


def allowed(text, path, agents=("webmine",)):
    return RobotsRules(text.encode(), agents).refusal(resolve(path, "http://example.org/")) is None


def disagreements(path):
    for case in map(json.loads, path.open()):
        rules = RobotsRules(base64.b64decode(case["robots_base64"]), [case["agent"]])
        if (rules.refusal(resolve(case["url"], "http://example.org/")) is None) != case["allowed"]:
            yield case["id"]


def test_googles_suite_passes_but_for_escapes_that_the_rfc_normalises(shared_data):
    assert list(disagreements(shared_data / "robots/cases.jsonl")) == [
        "non-ascii-paths-3",
        "non-ascii-paths-5",
        "non-ascii-paths-6",
    ]


def test_googles_extensions_pass_but_for_two(shared_data):
    assert list(disagreements(shared_data / "robots/google_specific.jsonl")) == [
        "index-page-1",  # Allowing /index.html does not allow its folder.
        "user-agent-name-2",  # Our own name is cut to its first word too.
    ]


@pytest.mark.parametrize(
    ("rules", "path", "expected"),
    [
        ("Disallow: /\nAllow: /*/list/n=*/$", "/de/list/n=3/", True),
        ("Disallow: /\nAllow: /*/list/n=*/$", "/de/list/n=3/x", False),
        ("Disallow: /a\nAllow: /a", "/a", True),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow: /*.pdf$", "/a.pdf.pdf", False),
        ("Disallow: /a*a$", "/a", True),
        ("Disallow: /*?", "/a?", False),
        ("Disallow: /hr", "/%68r/pay", False),
        ("Disallow: /größe", "/gr%c3%b6%c3%9fe", False),
        ("Disallow: /my files", "/my%20files/", False),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /star-%2A.html", "/star-*.html", False),
        ("Disallow: /cost-%24", "/cost-$", False),
        ("Disallow: /go?to=https://a.example", "/go?to=https%3A%2F%2Fa.example", False),
        ("Disallow: /" + "*a" * 200 + "b", "/" + "a" * 4000, True),
    ],
)
def test_matching(rules, path, expected):
    assert allowed(f"User-agent: *\n{rules}", path) is expected


@pytest.mark.parametrize("other", ["mine", "web", "webmine-news", "webmine2"])
def test_a_group_for_a_similar_name_does_not_bind(other):
    assert allowed(f"User-agent: {other}\nDisallow: /", "/a")


def test_our_groups_are_merged_and_replace_the_general_one():
    text = "User-agent: WebMine/2\nDisallow: /a\nUser-agent: *\nDisallow: /\n"
    text += "User-agent: alias\nDisallow: /b"
    assert [allowed(text, path, ["webmine", "alias"]) for path in ("/a", "/b", "/c")] == [
        False,
        False,
        True,
    ]


def test_a_crawl_delay_ends_a_group_only_before_a_blank_line():
    text = "User-agent: *\nCrawl-delay: 1\nUser-agent: other\nCrawl-delay: 9\nDisallow: /"
    assert RobotsRules(text.encode(), ["webmine"]).crawl_delay == 1
    assert not allowed(text, "/a")
    assert allowed(text.replace("1\n", "1\n\n"), "/a")


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("2.5", 2.5),
        ("2,5", 2.5),
        ("0", 0),
        ("90000", 90000),
        ("soon", None),
        ("-1", None),
        ("inf", None),
    ],
)
def test_crawl_delay(value, seconds):
    assert (
        RobotsRules(f"User-agent: *\nCrawl-delay: {value}".encode(), ["a"]).crawl_delay == seconds
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_valid_lines_count_inside_other_text(encoding):
    text = "<pre>\rSitemap: http://example.org/s.xml\rUser-agent: *\rDisallow: /hr # pay\r</pre>"
    rules = RobotsRules(text.encode(encoding), ["webmine"])
    assert rules.refusal("http://example.org/hr/") == "Disallow: /hr"
    assert rules.sitemaps == ["http://example.org/s.xml"]


def test_a_line_cut_by_the_size_limit_is_dropped():
    start = "User-agent: *\nDisallow: /\n".ljust(MAX_ROBOTS_BYTES - 9, "#")
    assert not allowed(f"{start}\nAllow: /only-this", "/only-this")


@pytest.mark.parametrize(
    ("settings", "names"),
    [
        ({"agent_name": "Uni-Bot", "robots_agents": "Nutch,*"}, ["uni-bot", "nutch"]),
        ({"user_agent": "Mozilla/5.0 (compatible; LabBot/1.0)"}, ["labbot", "webmine"]),
        ({"user_agent": "Mozilla/5.0 (X11; Linux)"}, ["webmine"]),
    ],
)
def test_agent_names(settings, names):
    assert agent_names(Config(settings)) == names


words = [b"User-agent:", b"Disallow:", b"Allow", b"Crawl-delay:", b"Sitemap:", b"\n", b"\xff\xfe"]


@given(
    st.lists(st.sampled_from([*words, b"*", b"$", b"/", b"%", b"a", b" "]) | st.binary(max_size=3))
)
def test_any_bytes_can_be_read(parts):
    refusal = RobotsRules(b"".join(parts), ["a"]).refusal("http://example.org/a")
    assert refusal is None or refusal.startswith("Disallow: ")
