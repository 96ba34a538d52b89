import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from webmine.demo import _bodies, serve_site


@pytest.fixture(scope="module")
def origin():
    with serve_site() as url:
        yield url.removesuffix("/")


def test_links_reach_every_file_and_only_the_closed_campsite_is_missing(origin):
    found, missing = ["/", "/robots.txt"], []
    for path in found:
        try:
            with urlopen(origin + path) as answer:
                links = re.findall(r'href="(.+?)"', answer.read().decode())
        except HTTPError:
            missing.append(path)
        else:
            found += sorted(set(links) - set(found))
    assert missing == ["/en/campsite.html"]
    assert {re.sub("/$", "/index.html", path) for path in found} == {*_bodies(), *missing}


def test_an_unchanged_page_is_not_sent_again(origin):
    with urlopen(origin + "/de/") as answer:
        etag = answer.headers["ETag"]
    with pytest.raises(HTTPError, match="304"):
        urlopen(Request(origin + "/de/", headers={"If-None-Match": etag}))


def test_nothing_outside_the_site_is_served(origin):
    with pytest.raises(HTTPError, match="404"):
        urlopen(origin + "/../__init__.py")
