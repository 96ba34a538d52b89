"""Carries settings between webmine's ``Config`` and Scrapy's ``Settings``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from scrapy.http import Headers
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from webmine.config import DEFAULTS, Config, is_setting
from webmine.errors import UsageError
from webmine.parse.results import ParseOptions
from webmine.settings import components
from webmine.utils.plugins import load_plugin

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_PARSE, _LANGUAGE, _STORE = (
    f"webmine.pipelines.{stage}Pipeline" for stage in ("Parse", "Language", "Store")
)
_COMPONENT_TABLES = (
    *("ITEM_PIPELINES", "DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "ADDONS"),
)
# These belong to the project or the process, and are fixed before any spider is made.
_OF_THE_PROCESS = (
    *("BOT_NAME", "SPIDER_MODULES", "COMMANDS_MODULE", "ASYNCIO_EVENT_LOOP", "LOG_LEVEL", "ADDONS"),
    *("TELNETCONSOLE_ENABLED", "REMOTE_CONTROL_ENABLED", "FEED_EXPORT_ENCODING"),
)
_BUILT_IN = {k: v for k, v in vars(components).items() if k.isupper() and k not in _OF_THE_PROCESS}
_BUILT_IN |= {k: DEFAULTS[k] for k in ("RETRY_HTTP_CODES", "REFERER_ENABLED", "USER_AGENT")}
# A project may have added its own pipelines to this very table.
_BUILT_IN["ITEM_PIPELINES"] = {
    k: v for k, v in DEFAULTS["ITEM_PIPELINES"].items() if str(k).startswith("webmine.")
}
# The limit on responses in memory. Scrapy 2.20 renamed it, and warns of the old name.
_ACTIVE_SIZE = next(
    name
    for name in ("RESPONSE_MAX_ACTIVE_SIZE", "SCRAPER_SLOT_MAX_ACTIVE_SIZE")
    if hasattr(default_settings, name)
)
_ACTIVE_BYTES = 32 * 1024**2
_OWN_EXTENSIONS = {k: v for k, v in components.EXTENSIONS_BASE.items() if k.startswith("webmine.")}
_FOLLOWS_REQUESTS = {"webmine.middlewares.frontier.ParentMiddleware": 11}
_LOGS_REQUESTS_IN = {"webmine.middlewares.auth.RequestAuthMiddleware": 300}
# What the add-on changes in Scrapy's base lists for an ordinary spider.
_ADDON: dict[str, dict[str, Any]] = {
    "DOWNLOAD_HANDLERS_BASE": {
        scheme: components.DOWNLOAD_HANDLERS_BASE[scheme] for scheme in ("http", "https")
    },
    "DOWNLOADER_MIDDLEWARES_BASE": {
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "webmine.middlewares.robots.RobotsMiddleware": 100,
        "webmine.middlewares.frontier.SharedCookiesMiddleware": 701,
    },
    "SPIDER_MIDDLEWARES_BASE": components.SPIDER_MIDDLEWARES_BASE | _FOLLOWS_REQUESTS,
    "EXTENSIONS_BASE": _OWN_EXTENSIONS,
}
# Scrapy's settings that the frontier reads when it serves an ordinary spider.
_READ_BY_FRONTIER = (
    *("DOWNLOAD_DELAY", "CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"),
    *("ROBOTSTXT_OBEY", "ROBOTSTXT_USER_AGENT", "USER_AGENT"),
)
_NEVER_USED = (
    *("JOBDIR", "SCHEDULER_*DISK_QUEUE", "SCHEDULER_PRIORITY_QUEUE", "SCHEDULER_DEBUG"),
    *("SCHEDULER_START_MEMORY_QUEUE", "DUPEFILTER_DEBUG", "ROBOTSTXT_PARSER"),
    *("DOWNLOAD_DELAY_JITTER", "RANDOMIZE_DOWNLOAD_DELAY", "CONCURRENT_REQUESTS_PER_IP"),
    *("DNSCACHE_*", "DNS_*", "TWISTED_DNS_RESOLVER", "DOWNLOAD_WARNSIZE", "HTTP2_*", "HTTPX_*"),
    *("DOWNLOADER_CLIENTCONTEXTFACTORY", "DOWNLOADER_CLIENT_TLS_METHOD", "*_TLS_VERBOSE_LOGGING"),
    *("JOBDIR_SYNC_EVERY", "COMPRESSION_MAX_ENCODINGS", "CONNECTION_KEEPALIVE_TIMEOUT"),
    "CONCURRENT_CONNECTIONS_PER_HANDLER",
)
_UNUSED_BY_BUILT_INS = (
    "DOWNLOAD_FAIL_ON_DATALOSS",
    *("COOKIES_DEBUG", "DEPTH_PRIORITY", "DEPTH_STATS_VERBOSE", "METAREFRESH_*", "REFERRER_POLIC*"),
    *("HTTPERROR_*", "HTTPPROXY_AUTH_ENCODING", "RETRY_EXCEPTIONS", "*_PRIORITY_ADJUST"),
    *("RETRY_GIVE_UP_LOG_LEVEL", "DUPEFILTER_CLASS", "REQUEST_FINGERPRINTER_CLASS"),
    *("SCHEDULER_MEMORY_QUEUE", "LOGSTATS_INTERVAL", "MEMDEBUG_ENABLED", "FTP_PASSIVE_MODE"),
    *("REDIRECT_HTTP_CODES", "JSONVALIDATION_ENABLED", "STICKY_META_KEYS", "EVENT_LOOP_LAG_*"),
)
_UNUSED_BY_OTHER_SPIDERS = (
    *("WEBMINE_SCOPE", "WEBMINE_MAX_DEPTH", "WEBMINE_MAX_PAGES*", "WEBMINE_INCLUDE"),
    *("WEBMINE_EXCLUDE", "WEBMINE_URL_FILTERS", "WEBMINE_SITEMAPS", "WEBMINE_TRAP_PAGES"),
    *("WEBMINE_REVISIT_*", "WEBMINE_PROXY", "WEBMINE_NO_PROXY"),
    *("WEBMINE_LOGIN", "WEBMINE_COOKIES_FILE", "WEBMINE_RULE_FILES"),
    *(f"WEBMINE_AGENT_{part}" for part in ("VERSION", "DESCRIPTION", "URL", "EMAIL")),
)


def config_of(settings: BaseSettings, arguments: Mapping[str, Any], *, stock: bool) -> Config:
    """Read a built-in spider's settings: ``-a`` beats ``-s``, which beats the environment.

    A subclass may read a setting by any name, where a *stock* spider takes it for a typo.
    """
    chosen = {}
    for key, value, priority in _set_by_user(settings):
        given = priority >= SETTINGS_PRIORITIES["cmdline"]
        given = given and (stock or key.isupper() or is_setting(key))
        known = key in DEFAULTS or key in _COMPONENT_TABLES or key.startswith("WEBMINE_")
        if given or ((known or hasattr(default_settings, key)) and value != DEFAULTS.get(key)):
            chosen[key] = value
    if isinstance(headers := chosen.get("DEFAULT_REQUEST_HEADERS"), dict):
        # Scrapy also takes bytes, lists, and None for no header.
        sent = Headers({name: value for name, value in headers.items() if value is not None})
        chosen["DEFAULT_REQUEST_HEADERS"] = {
            name.decode(): b",".join(values).decode() for name, values in sent.items()
        }
    return Config.load(Config(chosen).chosen | Config(arguments).chosen)


def own_config(settings: BaseSettings) -> Config:
    """Read the ``WEBMINE_`` settings alone, for a component in anyone's project."""
    own = [each for each in _set_by_user(settings) if each[0].startswith("WEBMINE_")]
    changed = {key: value for key, value, _ in own if value != DEFAULTS.get(key)}
    config = Config.load(changed)
    # A default is a choice only where ``-s`` sets it against the environment or the profile.
    restored = {
        key: value
        for key, value, priority in own
        if priority >= SETTINGS_PRIORITIES["cmdline"]
        and key not in changed
        and value != config.get(key)
    }
    return Config.load(changed | restored) if restored else config


def addon_config(settings: BaseSettings) -> Config:
    return own_config(settings).replace(**{key: settings[key] for key in _READ_BY_FRONTIER})


def _set_by_user(settings: BaseSettings) -> Iterator[tuple[str, Any, int]]:
    for key in map(str, settings):
        if priority := settings.getpriority(key):
            value = settings[key]
            yield key, dict(value) if isinstance(value, BaseSettings) else value, priority


def apply_config(config: Config, settings: BaseSettings) -> None:
    """Set Scrapy up for a built-in spider, in webmine's project or in any other."""
    settings.setdict({k: v for k, v in DEFAULTS.items() if k not in _OF_THE_PROCESS}, "addon")
    settings.set(_ACTIVE_SIZE, _ACTIVE_BYTES, "addon")
    settings.setdict(config.chosen | {"ITEM_PIPELINES": _pipelines(config)}, "cmdline")
    settings.set("ADDONS", DEFAULTS["ADDONS"] | settings.getdict("ADDONS"), "cmdline")


def add_request_middlewares(settings: BaseSettings, config: Config) -> None:
    """Give a built-in spider's own requests the middlewares that a spider counts on."""
    if settings["RETRY_HTTP_CODES"] is None:
        reset(settings, "RETRY_HTTP_CODES")
    # Ours came with SCHEDULER, whether from apply_config or from the project's import.
    inherited = settings.getpriority("REFERER_ENABLED") == settings.getpriority("SCHEDULER")
    if inherited and "REFERER_ENABLED" not in config.chosen:
        reset(settings, "REFERER_ENABLED")
    for table, modules in (
        ("DOWNLOADER_MIDDLEWARES_BASE", ("offsite", "retry", "redirect.Redirect")),
        ("SPIDER_MIDDLEWARES_BASE", ("httperror", "referer")),
    ):
        stock = getattr(default_settings, table).items()
        _add(settings, table, {k: v for k, v in stock if k.split(".", 2)[2].startswith(modules)})
    _add(settings, "DOWNLOADER_MIDDLEWARES_BASE", _LOGS_REQUESTS_IN)
    _add(settings, "SPIDER_MIDDLEWARES_BASE", _FOLLOWS_REQUESTS)


def use_stock_components(settings: BaseSettings) -> None:
    """Undo what ``webmine.settings`` has chosen for the built-in spiders' fast path."""
    # In any other project, a value that happens to be ours is the user's choice.
    if dict(settings["EXTENSIONS_BASE"]).keys().isdisjoint(_OWN_EXTENSIONS):
        return
    for key, value, priority in list(_set_by_user(settings)):
        inherited = priority <= SETTINGS_PRIORITIES["project"] and hasattr(default_settings, key)
        if inherited and key in _BUILT_IN and value == _BUILT_IN[key]:
            reset(settings, key)


def reset(settings: BaseSettings, key: str) -> None:
    stock = getattr(default_settings, key)
    del settings[key]
    settings.set(
        key, BaseSettings(stock, "default") if isinstance(stock, dict) else stock, "default"
    )


def apply_addon(settings: BaseSettings) -> None:
    """Set Scrapy up for an ordinary spider. Whatever its project has chosen stays."""
    config = own_config(settings)
    polite = {key: DEFAULTS[key] for key in ("ROBOTSTXT_OBEY", "DOWNLOAD_DELAY")}
    own = {key: value for key, value in config.items() if key.startswith("WEBMINE_")}
    settings.setdict(polite | config.chosen, "addon")
    settings.setdict(own, "cmdline")
    for key in ("SCHEDULER", "DOWNLOADER"):
        settings.set(key, DEFAULTS[key], "addon")
        if settings[key] != DEFAULTS[key]:
            raise UsageError(f"webmine.Addon brings its own {key}: remove that setting.")
    for table, entries in _ADDON.items():
        _add(settings, table, entries)
    if "WEBMINE_STRATEGY" in config.chosen:
        _add(settings, "SPIDER_MIDDLEWARES_BASE", {"webmine.middlewares.StrategyMiddleware": 850})


def _add(settings: BaseSettings, table: str, entries: Mapping[str, Any]) -> None:
    settings.set(table, dict(settings[table]) | dict(entries), settings.getpriority(table) or 0)


def require_asyncio(settings: BaseSettings) -> None:
    reactor = default_settings.TWISTED_REACTOR
    if not settings.getbool("TWISTED_REACTOR_ENABLED"):
        # Scrapy would put in its own HTTP handler, which knows nothing of the address guard.
        handlers = settings["DOWNLOAD_HANDLERS_BASE"]
        handlers.update({k: v for k, v in handlers.items() if "webmine." in str(v)}, "cmdline")
    elif settings["TWISTED_REACTOR"] != reactor:
        raise UsageError(f"webmine runs on asyncio: set TWISTED_REACTOR to {reactor!r}.")


def is_inspecting(crawler: Crawler) -> bool:
    """Whether ``scrapy shell``, ``fetch``, ``parse`` or ``check`` runs. Those store nothing."""
    replaced_start = crawler.spidercls.start.__module__.startswith("scrapy.commands")
    # The shell alone applies the settings before it makes a spider.
    return replaced_start or crawler.settings.frozen


def ineffective(settings: BaseSettings, *, built_in: bool) -> list[str]:
    """Return a warning if the user has changed settings that this crawl does not read."""
    patterns = (*_NEVER_USED, *(_UNUSED_BY_BUILT_INS if built_in else _UNUSED_BY_OTHER_SPIDERS))
    names = sorted(
        "JOBDIR (except for spider.state)" if key == "JOBDIR" else key
        for key, value, _ in _set_by_user(settings)
        if any(fnmatchcase(key, pattern) for pattern in patterns)
        and value not in (DEFAULTS.get(key), getattr(default_settings, key, None))
    )
    slots = settings.getdict("DOWNLOAD_SLOTS").values()
    least = settings.getfloat("DOWNLOAD_DELAY")
    if any(isinstance(e.get("delay"), int | float) and e["delay"] < least for e in slots):
        names.append("DOWNLOAD_SLOTS (a delay under DOWNLOAD_DELAY)")
    most = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
    if any(isinstance(e.get("concurrency"), int) and 0 < most < e["concurrency"] for e in slots):
        names.append("DOWNLOAD_SLOTS (a concurrency over CONCURRENT_REQUESTS_PER_DOMAIN)")
    spider = "webmine's spiders" if built_in else "webmine.Addon"
    return [f"These settings have no effect with {spider}: {', '.join(names)}."] if names else []


def parse_options(config: Config) -> ParseOptions:
    """Return what the enabled pipelines want from a parser process."""
    paths = [path for path, order in _pipelines(config).items() if order is not None]
    wanted = {getattr(_loaded(path, "ITEM_PIPELINES"), "parse_option", None) for path in paths}
    options = ParseOptions("language" in wanted, "sketch" in wanted)
    if config["WEBMINE_STRATEGY"].lower() == "language" and not options.language:
        raise UsageError(f"The language strategy needs {_LANGUAGE}: turn it on in ITEM_PIPELINES.")
    return options


def own_components(config: Config) -> list[object]:
    """Load the user's components. Scrapy would end in a traceback at one that is missing."""
    return [
        _loaded(path, name)
        for name in _COMPONENT_TABLES
        for path, order in BaseSettings(config.chosen.get(name)).items()
        if order is not None and not str(path).startswith("webmine.")
    ]


def _loaded(path: object, setting: str) -> object:
    return load_plugin(path, setting) if isinstance(path, str) else path


def _pipelines(config: Config) -> dict[str, int | None]:
    """A table that names the first and the last stage is the whole list. Any other is merged."""
    chosen: dict[str, int | None] = config["ITEM_PIPELINES"]
    whole = _PARSE in chosen and _STORE in chosen
    pipelines = chosen if whole else DEFAULTS["ITEM_PIPELINES"] | chosen
    for needed in (_PARSE, _STORE):
        if pipelines[needed] is None:
            raise UsageError(f"A crawl cannot do without {needed}: keep it in ITEM_PIPELINES.")
    return pipelines
