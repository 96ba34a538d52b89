from webmine.spiders.base import FrontierSpider


class BreadthSpider(FrontierSpider):
    """Nearest to a seed first."""

    name = "breadth"


class DepthSpider(FrontierSpider):
    """Farthest from a seed first."""

    name = "depth"


class RandomSpider(FrontierSpider):
    """A uniform pick among the queued URLs whose host is ready."""

    name = "random"


class BestSpider(FrontierSpider):
    """Highest OPIC score first."""

    name = "best"


class LanguageSpider(FrontierSpider):
    """First the links of the pages that are surest to be in ``-a language=CODE``."""

    name = "language"
