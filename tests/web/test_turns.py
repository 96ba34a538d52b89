import threading

import pytest
from werkzeug.test import Client

from webmine.web import turns
from webmine.web.turns import SearchTurns


def app_that_calls(work):
    def app(environ, start_response):
        work(environ["QUERY_STRING"])
        start_response("200 OK", [])
        return [b""]

    return SearchTurns(app)


def get(app, address):
    return Client(app).get(address, buffered=True).status_code


def test_a_slow_search_does_not_hold_up_the_others():
    started, overtaken = threading.Event(), threading.Event()
    app = app_that_calls(lambda query: query == "slow" and (started.set() or overtaken.wait()))
    (slow := threading.Thread(target=get, args=(app, "/search?slow"), daemon=True)).start()
    started.wait()
    assert get(app, "/api/search?quick") == 200
    overtaken.set()
    slow.join()


def test_a_turn_ends_with_the_answer_or_the_failure(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN_SECONDS", 3600)
    app = app_that_calls(int)
    with pytest.raises(ValueError, match="invalid literal"):
        get(app, "/search?x")
    assert [get(app, "/search?1") for _ in range(2)] == [200, 200]
