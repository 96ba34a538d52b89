"""One built-in spider for each strategy."""

from webmine.spiders.base import FrontierSpider


class BreadthSpider(FrontierSpider):
    """Nearest to a seed first."""

    name = strategy = "breadth"


class DepthSpider(FrontierSpider):
    """Farthest from a seed first."""

    name = strategy = "depth"


class RandomSpider(FrontierSpider):
    """A uniform pick among the queued URLs whose host is ready."""

    name = strategy = "random"


class BestSpider(FrontierSpider):
    """Highest OPIC score first."""

    name = strategy = "best"


class LanguageSpider(FrontierSpider):
    """First the links of the pages that are surest to be in ``-a language=CODE``."""

    name = strategy = "language"
