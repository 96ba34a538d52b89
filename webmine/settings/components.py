"""Scrapy's parts"""

# What each page passes through, in order. Give an entry null to turn it off, or add your own.
ITEM_PIPELINES: dict[str, int | None] = {
    "webmine.pipelines.ParsePipeline": 100,
    "webmine.pipelines.LanguagePipeline": 200,
    "webmine.pipelines.NearDuplicatePipeline": 300,
    "webmine.pipelines.StorePipeline": 800,
}
# The field in which `LanguagePipeline` and `NearDuplicatePipeline` find your own item's text.
WEBMINE_TEXT_FIELD: str = "text"
# The same for its URL.
WEBMINE_URL_FIELD: str = "url"
# The same for its title, which it need not have.
WEBMINE_TITLE_FIELD: str = "title"

BOT_NAME = "webmine"
SPIDER_MODULES = ["webmine.spiders"]
COMMANDS_MODULE = "webmine.commands"
SCHEDULER = "webmine.scheduler.FrontierScheduler"
DOWNLOADER = "webmine.downloader.TurnDownloader"
STATS_CLASS = "webmine.extensions.stats.QuickStatsCollector"
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
ADDONS = {"webmine.Addon": 0}

# For the built-in spiders, these replace Scrapy's base lists,
# which leaves the usual settings free for users' own parts.
# Redirects, retries, depth and scope are the frontier's work; headers, cookies, proxies and
# content codings are the HTTP handler's.
DOWNLOAD_HANDLERS_BASE = {
    "http": "webmine.handlers.http.HttpHandler",
    "https": "webmine.handlers.http.HttpHandler",
    "file": "webmine.handlers.file.FileHandler",
    "ftp": "webmine.handlers.ftp.FtpHandler",
}
DOWNLOADER_MIDDLEWARES_BASE = {
    "webmine.middlewares.robots.RobotsMiddleware": 100,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900,
}
SPIDER_MIDDLEWARES_BASE = {"webmine.middlewares.frontier.StartMiddleware": 10}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.logcount.LogCount": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.spiderstate.SpiderState": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
    "scrapy.extensions.telnet.TelnetConsole": 0,
    "scrapy.extensions.remote_control.RemoteControl": 0,
    "webmine.extensions.progress.ProgressDisplay": 0,
    "webmine.extensions.indexing.LiveIndexing": 0,
    "webmine.extensions.postprocess.PostProcess": 0,
}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

DOWNLOAD_DELAY_JITTER = 0
# A response gives one item, and Scrapy 2.19 starts this many tasks for each response.
CONCURRENT_ITEMS = 1
WARN_ON_GENERATOR_RETURN_VALUE = False
LOG_LEVEL = "INFO"
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORT_FIELDS = [
    "url",
    "title",
    "text",
    "language",
    "language_confidence",
    "duplicate_of",
    "content_type",
    "depth",
    "fetched_at",
    "fields",
]
