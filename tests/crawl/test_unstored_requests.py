"""The queue of requests that live only in memory."""

from scrapy import Request

from webmine.crawl.unstored_requests import UnstoredRequests


def test_a_request_that_two_pages_yield_holds_each_until_it_has_run():
    queue, request = UnstoredRequests(), Request("http://shop.example/stock")
    queue.push(request, b"first")
    queue.push(request, b"second")

    def held(running):
        return [queue.has_descendants(each, running) for each in (b"first", b"second")]

    assert held([queue.pop()]) == [True, True]
    assert held([queue.pop()]) == [False, True]
    assert held([]) == [False, False]
