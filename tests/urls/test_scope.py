import pytest

from webmine.urls.domains import registered_domain
from webmine.urls.scope import SeedScope

KINDS = ["prefix", "host", "domain", "any"]


def scope_of(kind, *seeds):
    scope = SeedScope(kind)
    for seed in seeds:
        scope.add(seed)
    return scope


@pytest.mark.parametrize(
    ("url", "narrowest"),
    [
        ("https://www.example.co.uk/docs/", "prefix"),
        ("http://www.example.co.uk/%64ocs/a/b?c=/d", "prefix"),
        ("https://www.example.co.uk/docs-old/", "host"),
        ("https://www.example.co.uk/?next=/docs/", "host"),
        ("https://www.example.co.uk:8443/docs/", "domain"),
        ("https://example.co.uk/", "domain"),
        ("https://other.co.uk/docs/", "any"),
        ("https://www.example.co.uk.example.org/docs/", "any"),
    ],
)
def test_each_kind_holds_the_narrower_ones(url, narrowest):
    seed = "https://www.example.co.uk/docs/index.html?from=/a/b"
    assert [kind for kind in KINDS if scope_of(kind, seed).allows(url)] == KINDS[
        KINDS.index(narrowest) :
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_files_are_read_only_under_a_seed(kind):
    scope = scope_of(kind, "file:///srv/docs/", "ftp://example.org/pub/", "http://example.org/")
    assert scope.allows("file:///srv/docs/a/b.pdf")
    assert scope.allows("ftp://example.org/pub/a.txt")
    for url in [
        "file:///srv/",
        "file:///srv/docs-private/a",
        "file:///srv/docs/..%2fprivate",
        "file://other/srv/docs/a",
        "ftp://example.org/home/",
        "mailto:ann@example.org",
    ]:
        assert not scope.allows(url), url


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.example.co.uk:8080", "example.co.uk"),
        ("ann.github.io", "ann.github.io"),
        ("wiki.intranet.corp", "intranet.corp"),
        ("www.example.org.", "example.org"),
        ("localhost:8000", "localhost"),
        ("127.0.0.2:80", "127.0.0.2"),
        ("[::1]:8000", "::1"),
        ("", ""),
    ],
)
def test_registered_domain(host, domain):
    assert registered_domain(host) == domain
