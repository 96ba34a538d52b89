import gzip
import tracemalloc

import pytest

from webmine.errors import UsageError
from webmine.nutch import dmoz
from webmine.nutch.dmoz import read_dmoz

DUMP = """<?xml version="1.0" encoding="UTF-8"?>
<RDF xmlns:r="http://www.w3.org/TR/RDF/" xmlns="http://dmoz.org/rdf/">
<Topic r:id="Top/Arts"><link r:resource="http://only-a-link.example/"/></Topic>
<ExternalPage about="http://arts.example/?a=1&amp;b=&#50;&copy=3">
  <d:Title>An illegal \x0b character & a bare ampersand</d:Title></ExternalPage>
<Topic r:id="Top/Adult/Games"/><ExternalPage about="http://adult.example/"/>
<Topic r:id="Top/World/Français"/><ExternalPage
   r:about='http://fr.example/'/>
<ExternalPage about="no url"/><ExternalPage about="file:///notes.txt"/>
</RDF>"""
ARTS, FRENCH = "http://arts.example/?a=1&b=2&copy=3", "http://fr.example/"


@pytest.fixture
def urls(tmp_path):
    def read(data=DUMP.encode(), **options):  # noqa: B008
        (tmp_path / "content.rdf").write_bytes(data)
        return [seed.url for seed in read_dmoz(tmp_path / "content.rdf", **options)]

    return read


def pages(count):
    return "".join(f'<ExternalPage about="http://h{n}.example/"/>\n' for n in range(count)).encode()


def test_topics_and_adult_pages(urls):
    assert urls() == [ARTS, FRENCH]
    assert urls(include_adult=True) == [ARTS, "http://adult.example/", FRENCH]
    assert urls(topics=["Top/A"]) == [ARTS]
    assert urls(topics=["Top/Sports", "Top/(World|Regional)/Français"]) == [FRENCH]
    assert urls(topics=["Arts"]) == []


@pytest.mark.parametrize("data", [gzip.compress(DUMP.encode()), DUMP.encode("utf-16")], ids="gu")
def test_other_forms_of_the_file(urls, data):
    assert urls(data) == [ARTS, FRENCH]


def test_a_tag_may_span_chunks(urls, monkeypatch):
    for size in (1, 7, 50):
        monkeypatch.setattr(dmoz, "_CHUNK_CHARACTERS", size)
        assert urls() == [ARTS, FRENCH]


def test_a_subset_is_that_share(urls):
    assert 150 < len(urls(pages(2000), subset=10)) < 250


@pytest.mark.slow
def test_the_file_is_streamed(tmp_path):
    (tmp_path / "big").write_bytes(pages(1) + b"<d:Title>text</d:Title>\n" * 1_000_000 + pages(1))
    tracemalloc.start()
    found = len(list(read_dmoz(tmp_path / "big")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == 2
    assert peak < 12_000_000


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"http://a.example/", {}, "no Topic"),
        (gzip.compress(pages(99))[:-20], {}, "cut short"),
        (pages(1), {"subset": 0}, "1 or more"),
        (pages(1), {"topics": ["Top/("]}, "not a pattern"),
    ],
    ids=range(4),
)
def test_bad_input(urls, data, options, cause):
    with pytest.raises(UsageError, match=cause):
        urls(data, **options)
