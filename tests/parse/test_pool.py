"""The parser processes, driven without a crawl."""

import asyncio
import os
import signal
import threading
import time
from datetime import UTC, datetime

from webmine.config import Config
from webmine.models import Fetch
from webmine.parse.pool import ParserPool
from webmine.parse.results import ParseOptions

KEPT = []


def keep_megabytes(fetch):
    KEPT.append(b"x" * int(fetch.body) * 1024**2)
    # However late the pool looks, it must find the page that is too large still in hand.
    time.sleep(600 if int(fetch.body) > 100 else 0.3)
    return "kept"


def answer_amid_signals(fetch):
    """A signal ends a blocked write early, as stopping and continuing the process does."""
    signal.signal(signal.SIGUSR1, lambda *_: None)

    def pester():
        while not time.sleep(0.0002):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    threading.Thread(target=pester, daemon=True).start()
    return os.urandom(2_000_000).hex()


def unusable_result(fetch):
    return {"text": "fine", "canonical": 7}


def parse(parser, *bodies, truncated=False, **settings):
    async def run():
        tasks = []
        parsers = {"text/x-test": f"tests.parse.test_pool.{parser}"} if parser else {}
        config = Config({"parsers": parsers, "parse_processes": 1} | settings)
        options = ParseOptions(language=False, sketch=False)
        pool = ParserPool(config, options, lambda job: tasks.append(asyncio.create_task(job)))
        pool.start_process()
        headers, now = [("Content-Type", "text/x-test")], datetime.now(UTC)
        fetches = [Fetch("http://a.test/", 200, now, headers, each, truncated) for each in bodies]
        try:
            return await asyncio.gather(*(pool.analyse(fetch, False) for fetch in fetches))
        finally:
            pool.close()
            await asyncio.gather(*tasks)

    return asyncio.run(run())


def test_a_page_that_needs_too_much_memory_pays_alone():
    results = parse("keep_megabytes", b"150", b"60", b"60", parse_mb=100)
    assert results[0].failure == (
        "parser-died",
        "it needs over 100 MB of memory (WEBMINE_PARSE_MB)",
    )
    assert [each.page["text"] for each in results[1:]] == ["kept", "kept"]


def test_a_long_answer_arrives_whole():
    [result] = parse("answer_amid_signals", b"text", parse_seconds=20, trap_pages=0)
    assert len(result.page["text"]) == 4_000_000


def test_an_unexpected_error_is_logged_with_its_traceback(caplog):
    [result] = parse("unusable_result", b"text")
    assert result.failure[0] == "broken"
    assert "while processing http://a.test/:\nTraceback" in caplog.text


def test_a_cut_sitemap_is_named(caplog):
    [result] = parse(None, b"<urlset><url><loc>/a", truncated=True)
    assert result.failure == ("sitemap", "urlset, cut short")
    assert "Only part of the sitemap http://a.test/" in caplog.text
