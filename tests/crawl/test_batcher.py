import asyncio

from webmine.crawl.batcher import Batcher
from webmine.crawl.control import RunControl


def run(job, values):
    async def main():
        control = RunControl(lambda: None)
        batcher = Batcher(job, lambda: 8, lambda: False, control.spawn)
        results = await asyncio.gather(*map(batcher.add, values), return_exceptions=True)
        await asyncio.sleep(0)
        return results, control.error

    return asyncio.run(main())


def test_each_value_gets_its_own_result_and_the_last_ones_do_not_wait_for_ever():
    async def sized(values):
        return [(value, len(values)) for value in values]

    assert run(sized, "abc") == ([("a", 3), ("b", 3), ("c", 3)], None)
    assert run(sized, "a") == ([("a", 1)], None)


def test_a_failed_batch_fails_each_of_its_values_and_the_run():
    error = OSError("full")

    async def failing(values):
        raise error

    assert run(failing, "ab") == ([error, error], error)
