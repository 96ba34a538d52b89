import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

from webmine.crawl.crawl_store import CrawlStore
from webmine.crawl.dbthread import DatabaseThread
from webmine.frontier.url_record import QUEUE


def test_the_lease_is_renewed_beside_a_long_write_and_a_projects_threads(db, config):
    released = Event()

    async def renewals(thread):
        joined = await thread.call(CrawlStore.join, QUEUE, "worker")
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(1))
        busy = [thread.call(lambda _: released.wait()), loop.run_in_executor(None, released.wait)]
        try:
            return joined, await asyncio.wait_for(thread.heartbeat({}), 60)
        finally:
            released.set()
            await asyncio.gather(*busy)

    with closing(DatabaseThread(CrawlStore(db, config), config)) as thread:
        joined, renewed = asyncio.run(renewals(thread))
    assert renewed.trusted_until > joined.trusted_until
