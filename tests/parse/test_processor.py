from dataclasses import replace
from datetime import UTC, datetime

from tests.support.site import prose
from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.processor import PageProcessor
from webmine.parse.results import ParseOptions


def test_a_copy_gets_the_result_that_it_would_get_alone():
    def processor():
        return PageProcessor(Config(), ParseOptions(language=True, sketch=True))

    text, headers = f"<p>{prose('tides')}</p>", [("Content-Type", "text/html")]
    first = Fetch("http://a.test/1", 200, datetime.now(UTC), headers)
    bodies = [
        f"<meta name=robots content=noindex><title>Tides</title>{text}",
        f"<title>Tides</title>{text}",
        f"<title>Moons</title>{text}",
        f"<title>Tides</title><meta name=robots content=noindex>{text}",
    ]
    fetches = [replace(first, body=body.encode()) for body in bodies]
    shared = processor()
    results = [shared.analyse(each, listed=False) for each in fetches]
    assert results == [processor().analyse(each, listed=False) for each in fetches]
    assert [bool(each.sketch) for each in results] == [False, True, True, False]
    assert results[1].sketch != results[2].sketch
