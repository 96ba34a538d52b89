from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webmine.config import Config
from webmine.errors import UsageError
from webmine.urls.builtin_rules import SuffixFilter
from webmine.urls.normalize import resolve
from webmine.urls.rules import UrlRules

SITE = "http://example.org"
PROFILES = Path(__file__).parents[2] / "settings"


def rules(**settings):
    return UrlRules(Config(settings))


def with_file(tmp_path, text, **options):
    (tmp_path / "rules.txt").write_text(text, **options)
    return rules(rule_files=[str(tmp_path / "rules.txt")])


def no_drafts(url):
    return "draft" not in url


def lower_case(url):
    return url.lower()


def broken(url):
    raise KeyError(url)


class AgentsOwnFolder:
    def __init__(self, config):
        self.folder = f"/{config['WEBMINE_AGENT_NAME']}/"

    def __call__(self, url):
        return self.folder in url or f"not under {self.folder}"


@pytest.mark.parametrize(
    ("path", "normal"),
    [
        ("/info;jsessionid=A1.node2?x=1", "/info?x=1"),
        ("/a?PHPSESSID=abc&x=1", "/a?x=1"),
        ("/a?CFID=1&CFTOKEN=2", "/a"),
        ("/(S(abcdefghijklmnopqrstuvwx))/a", "/a"),
        ("/a?session_id=0123456789abcdef0123", "/a"),
        ("/a?utm_source=x&id=2&fbclid=y", "/a?id=2"),
        ("/a?x=1&lang=de&lang=de&lang=de", "/a?x=1&lang=de"),
        ("/a&lang=de&lang=de", "/a&lang=de"),
    ],
)
def test_stock_normalisers(path, normal):
    assert rules().normalize(SITE + path) == SITE + normal
    assert rules(stock_rules=False).normalize(SITE + path) == SITE + path


@pytest.mark.parametrize(
    "path",
    [
        "/a?tag=a&tag=b",
        "/a?sid=0123456789abcdef0123456789abcdef",
        "/talks?session_id=12",
        "/a?n[]=1&n[]=1",
        "/wiki.php?/staff/list",
        "/a?b=1&&c&c",
        "/a?",
        "/report.PDF",
        "/sitemap.xml.gz",
        "/sitemap-3.gz",
        "/view?file=a.jpg",
        "/three.js/",
    ],
)
def test_the_stock_rules_leave_real_urls_alone(path):
    assert rules().normalize(SITE + path) == SITE + path
    assert rules().rejection(SITE + path) is None


@given(st.lists(st.sampled_from(["?", "&", "a=1", "b", ";jsessionid=1", "cfid=2", "utm_a=", "/"])))
def test_normalising_twice_equals_normalising_once(parts):
    once = rules().normalize(resolve(f"{SITE}/{''.join(parts)}"))
    assert rules().normalize(once) == once


def test_stock_filters_name_the_setting_that_lifts_them():
    assert rules().rejection(f"{SITE}/a.JPG?v=2") == ".jpg is an image (WEBMINE_KEEP_SUFFIXES)"
    assert rules(keep_suffixes=".JPG").rejection(f"{SITE}/a.jpg") is None
    assert "URLLENGTH_LIMIT" in rules().rejection(f"{SITE}/{'a' * 4096}")
    assert rules(urllength_limit=0).rejection(f"{SITE}/{'a' * 4096}") is None


def test_exclude_beats_include():
    both = rules(include=["/docs/", "/blog/"], exclude=["/old/"])
    assert both.rejection(f"{SITE}/blog/a") is None
    assert both.rejection(f"{SITE}/docs/old/") == "WEBMINE_EXCLUDE: /old/"
    assert both.rejection(f"{SITE}/shop/") == "WEBMINE_INCLUDE: no pattern matches"


@pytest.mark.parametrize("options", [{}, {"encoding": "utf-16", "newline": "\r\n"}])
def test_the_first_matching_line_of_a_file_decides(tmp_path, options):
    text = "# rules\n\n +/old/keep \n– /old/  # moved\n~ /index\\.(html)$ => /\n"
    ours = with_file(tmp_path, text, **options)
    assert ours.rejection(f"{SITE}/old/keep") is None
    assert ours.rejection(f"{SITE}/new/") is None
    assert ours.rejection(f"{SITE}/old/a").endswith("rules.txt, line 4: – /old/")
    assert ours.normalize(f"{SITE}/a/index.html") == f"{SITE}/a/"


def test_a_file_that_ends_in_a_keep_rule_rejects_the_rest(tmp_path):
    assert with_file(tmp_path, "- /old/\n+ /docs/").rejection(f"{SITE}/shop/")


@pytest.mark.parametrize("line", ["/old/", "-", "- *.pdf", "~ a", "~ a => \\2", "- a{99999999999}"])
def test_a_bad_rule_is_named_with_its_line(tmp_path, line):
    with pytest.raises(UsageError, match=r"rules\.txt, line 2: "):
        with_file(tmp_path, f"- fine\n{line}")


def test_a_posix_class_is_refused_and_not_misread():
    with pytest.raises(UsageError, match="no regular expression"):
        UrlRules(Config({"EXCLUDE": ["/[[:digit:]]+/"]}))


def test_a_rewrite_is_resolved_again_and_cannot_break_a_url():
    assert (
        rules(rewrite={"//example": "//WWW.example"}).normalize(f"{SITE}/")
        == "http://www.example.org/"
    )
    assert rules(rewrite={"^http:": ""}).normalize(f"{SITE}/") == f"{SITE}/"


def test_users_functions_and_classes():
    ours = rules(
        url_normalizers=[f"{__name__}.lower_case"],
        url_filters=[f"{__name__}.no_drafts", f"{__name__}.AgentsOwnFolder"],
    )
    assert ours.normalize(f"{SITE}/WebMine/A") == f"{SITE}/webmine/a"
    assert ours.rejection(f"{SITE}/webmine/a") is None
    assert ours.rejection(f"{SITE}/webmine/draft") == f"{__name__}.no_drafts"
    assert ours.trace(f"{SITE}/A")[-1][2:] == (f"{SITE}/a", "not under /webmine/")


def test_a_rule_that_raises_costs_one_url(caplog):
    ours = rules(url_normalizers=[f"{__name__}.broken"], url_filters=[f"{__name__}.broken"])
    assert [ours.normalize(f"{SITE}/") for _ in range(3)] == [f"{SITE}/"] * 3
    assert len(caplog.records) == 1
    assert "raised KeyError" in ours.rejection(f"{SITE}/")


def test_the_fingerprint_follows_the_rules(tmp_path):
    different = [
        rules(),
        rules(exclude=["a"]),
        rules(include=["a"]),
        rules(keep_suffixes=["js"]),
        with_file(tmp_path, "- a"),
        with_file(tmp_path, "- b"),
    ]
    assert len({each.fingerprint for each in different}) == len(different)
    assert rules(delay=5).fingerprint == rules().fingerprint


@pytest.mark.parametrize("profile", sorted(PROFILES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_bundled_profiles_load_and_keep_ordinary_pages(profile):
    ours = UrlRules(Config.load({"WEBMINE_CONFIG": str(profile)}))
    assert ours.rejection(f"{SITE}/wiki/Login_shell?lang=de") is None


def test_the_bundled_rule_files():
    ours = rules(rule_files=[str(path) for path in (PROFILES / "rules").iterdir()])
    for path in ["/w/index.php?title=A&action=edit", "/wiki/Special:Random", "/user/Logout?x=1"]:
        assert ours.rejection(SITE + path), path
    assert ours.normalize(f"{SITE}/pub/?C=M;O=A") == f"{SITE}/pub/"


def test_a_page_about_a_library_is_no_script():
    paths = ["wiki/Node.js", "questions/tagged/vue.js", "wiki/skins/main.js", "wiki/User:A.js"]
    kept = [SuffixFilter(())(f"http://a.test/{each}") is True for each in paths]
    assert kept == [True, True, False, False]
