"""``scrapy crawl``, with what ``webmine crawl`` has: ranks and an index, and plain failures."""

from __future__ import annotations

import logging
from argparse import Namespace

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.log import configure_logging

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    """The ``crawl`` command."""

    requires_crawler_process = False

    def run(self, args: list[str], opts: Namespace) -> None:
        from webmine.crawl.postprocess import postprocess
        from webmine.errors import WebmineError
        from webmine.steps.runner import run_spider
        from webmine.store.database import database_errors

        assert self.settings is not None
        spiders = get_spider_loader(self.settings)
        if len(args) != 1 or args[0] not in spiders.list():
            raise UsageError(f"Name one spider: {', '.join(spiders.list())}.", print_help=False)
        configure_logging(self.settings)
        try:
            with database_errors():
                worker = run_spider(spiders.load(args[0]), self.settings, **opts.spargs)
                if error := postprocess(worker).error:
                    raise error
        except WebmineError as error:
            logger.error("%s", error)
            self.exitcode = error.exit_code
        except KeyboardInterrupt:
            self.exitcode = 130
