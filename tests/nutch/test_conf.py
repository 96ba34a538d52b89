import pytest

from webmine.config import Config
from webmine.config.nutch import COUNTERPARTS, settings_from, without_conf
from webmine.crawl.saved_settings import save_settings, with_saved_settings
from webmine.errors import UsageError
from webmine.urls.rules import UrlRules


def site(**properties):
    rows = "".join(
        f"<property><name>{name.replace('_', '.')}</name><value>{value}</value></property>\n"
        for name, value in properties.items()
    )
    return f'<?xml version="1.0"?>\n<configuration>\n{rows}</configuration>\n'


def rewrites(*rules):
    rows = "".join(
        f"<regex><pattern>{a}</pattern><substitution>{b}</substitution></regex>\n" for a, b in rules
    )
    return f"<regex-normalize>\n{rows}</regex-normalize>"


@pytest.fixture
def conf(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return write


@pytest.fixture
def rules(conf):
    def build(files):
        return UrlRules(Config.load({"WEBMINE_NUTCH_CONF": conf(files), "STOCK_RULES": False}))

    return build


def kept(rules, *urls):
    return [rules.rejection(url) is None for url in urls]


def test_properties_become_settings(conf):
    text = site(
        base="Otter",
        http_agent_name=" ${base}Bot ",
        http_agent_url="",
        http_robots_agents="OtterBot, Otter,*",
        http_timeout=2500,
        http_time_limit=300,
        http_content_limit=-1,
        http_proxy_host="proxy.example",
        http_proxy_username="a@b",
        http_proxy_password="c:d",
        fetcher_server_delay="0.5f",
        db_ignore_external_links="TRUE",
        db_ignore_external_links_mode="byDomain",
    )
    assert settings_from(conf({"nutch-site.xml": text})) == {
        "WEBMINE_AGENT_NAME": "OtterBot",
        "WEBMINE_ROBOTS_AGENTS": ["OtterBot", "Otter"],
        "WEBMINE_IDLE_TIMEOUT": 2.5,
        "DOWNLOAD_TIMEOUT": 300,
        "DOWNLOAD_MAXSIZE": 0,
        "WEBMINE_PROXY": "http://a%40b:c%3Ad@proxy.example:8080",
        "DOWNLOAD_DELAY": 0.5,
        "WEBMINE_SCOPE": "domain",
    }


@pytest.mark.parametrize("name", COUNTERPARTS)
def test_every_counterpart_is_a_valid_setting(name):
    setting, convert = COUNTERPARTS[name]
    value = {"true or false": "true", "byHost, byDomain or byIP": "byIP"}.get(convert.__doc__, "1")
    assert list(Config(settings_from(None, {name: value})).chosen) == [setting]


def test_the_folder_is_the_weakest_source(conf):
    folder = conf({"nutch-site.xml": site(fetcher_server_delay=5, http_agent_name="a")})
    chosen = {"NUTCH_CONF": folder, "NUTCH_PROPERTIES": {"http.agent.name": "b"}, "DELAY": 2}
    config = Config.load(chosen)
    assert (config["DOWNLOAD_DELAY"], config["WEBMINE_AGENT_NAME"]) == (2, "b")


def test_own_filters_stand_beside_those_of_the_folder(conf):
    chosen = {
        "WEBMINE_NUTCH_CONF": str(conf({"regex-urlfilter.txt": "-a$\n+."})),
        "WEBMINE_URL_FILTERS": ["builtins:str.islower"],
    }
    config = Config.load(chosen)
    urls = ("http://h.example/a", "http://h.example/B", "http://h.example/b")
    assert kept(UrlRules(config), *urls) == [False, False, True]
    assert Config.load(config.chosen).chosen == config.chosen
    assert without_conf(config.chosen)["WEBMINE_URL_FILTERS"] == ["builtins:str.islower"]


def test_later_steps_use_the_proxy_whose_password_is_never_stored(conf, db):
    folder = conf({"nutch-site.xml": site(http_proxy_host="proxy.example")})
    login = {"http.proxy.username": "ann", "http.proxy.password": "hidden"}
    first = Config.load({"NUTCH_CONF": folder, "NUTCH_PROPERTIES": login})
    assert first["WEBMINE_PROXY"] == "http://ann:hidden@proxy.example:8080"
    save_settings(db, first)
    assert "hidden" not in str(db.note("settings"))
    assert with_saved_settings(db, Config())["WEBMINE_PROXY"] == "http://proxy.example:8080"


def test_of_the_properties_a_language_is_saved_and_no_password(db):
    properties = {
        "http.accept.language": "de",
        "solr.auth.password": "hidden",
        "solr.server.url": "http://ann:hidden@127.0.0.1/solr",
    }
    save_settings(db, Config.load({"NUTCH_PROPERTIES": properties}))
    assert "hidden" not in str(db.note("settings"))
    assert with_saved_settings(db, Config())["DEFAULT_REQUEST_HEADERS"]["Accept-Language"] == "de"


def test_a_crawl_does_not_go_on_without_its_filter(conf, db):
    folder = conf({"nutch-site.xml": site(), "regex-urlfilter.txt": "+^http://a"})
    save_settings(db, Config.load({"NUTCH_CONF": folder, "SCOPE": "any"}))
    (folder / "regex-urlfilter.txt").unlink()
    with pytest.raises(UsageError, match="filter files of this crawl are gone"):
        UrlRules(with_saved_settings(db, Config()))


def test_a_nutch_configuration_replaces_only_an_earlier_one(conf, db):
    later = Config.load({"NUTCH_PROPERTIES": {"generate.max.count": "9"}})
    save_settings(db, Config.load({"EXCLUDE": "private", "DELAY": 5}))
    config = with_saved_settings(db, later)
    assert (config["WEBMINE_EXCLUDE"], config["DOWNLOAD_DELAY"]) == (["private"], 5)

    folder = conf({"nutch-site.xml": site(scoring_depth_max=2), "regex-urlfilter.txt": "+."})
    save_settings(db, Config.load({"EXCLUDE": "private", "NUTCH_CONF": folder, "SCOPE": "any"}))
    config = with_saved_settings(db, later)
    assert config["WEBMINE_EXCLUDE"] == ["private"]
    assert (config["WEBMINE_MAX_DEPTH"], config["WEBMINE_SCOPE"]) == (None, "host")
    assert not config["WEBMINE_NUTCH_CONF"]
    assert not config["WEBMINE_URL_FILTERS"]


def test_a_property_without_a_counterpart_is_named_once(conf, caplog):
    folder = conf({"nutch-site.xml": site(searcher_dir="x", db_ignore_internal_links="true")})
    assert settings_from(folder) == settings_from(folder) == {}
    [warning] = caplog.messages
    assert "searcher.dir, db.ignore.internal.links" in warning


def test_a_url_plug_in_without_a_counterpart_is_named(conf, caplog):
    plugins = "protocol-http|urlfilter-(regex|fast)|urlnormalizer-(pass|host)"
    settings_from(conf({"nutch-site.xml": site(plugin_includes=plugins)}))
    [warning] = caplog.messages
    assert warning.endswith(": urlfilter-fast, urlnormalizer-host.")


def test_a_meta_tag_does_not_take_the_name_of_a_built_in_field(conf):
    chosen = settings_from(conf({"nutch-site.xml": site(metatags_names="keywords,date")}))
    assert chosen["WEBMINE_FIELDS"] == {"keywords": "meta:keywords", "metatag_date": "meta:date"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("nutch-site.xml", site(a=1, http_timeout="soon"), "xml, line 4: http.timeout must be a"),
        ("nutch-site.xml", site(fetcher_server_delay="nan"), "line 3: fetcher.server.delay"),
        ("nutch-site.xml", site(http_agent_name="a & b"), "xml, line 3 is not valid XML"),
        ("nutch-site.xml", site(http_agent_name="${http.agent.name}"), "refers to itself"),
        ("nutch-site.xml", site(plugin_includes="("), "line 3: plugin.includes"),
        ("nutch-site.xml", site(urlfilter_regex_file="mine.txt"), "Cannot read .*mine.txt"),
        ("nutch-site.xml", "<configuration><![CDATA[a\nb", "not valid XML .*: fix it"),
        ("nutch-site.xml", "<html/>", "must be <configuration>"),
        ("regex-urlfilter.txt", "# a\n\n+(a\n", "txt, line 3 is not a Java regular expression"),
        ("regex-urlfilter.txt", "+a\n^http\n", "txt, line 2 is no rule"),
        ("domain-urlfilter.txt", "http://a.example/", "txt, line 1 is not a host"),
        ("suffix-urlfilter.txt", "\n+.gif", "txt, line 2 is no mode line"),
        ("regex-normalize.xml", rewrites(("a", ""), ("a", "$1")), "xml, line 3 .* no group 1"),
        ("regex-normalize.xml", rewrites(("", "")), "xml, line 2 is no rule"),
        ("other.txt", "", "holds neither"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_is_named_with_its_file_and_line(conf, name, text, message):
    with pytest.raises(UsageError, match=message):
        settings_from(conf({name: text}))


def test_xml_reads_no_other_file(conf):
    folder = conf({"secret": "hidden"})
    entity = f'<!DOCTYPE configuration [<!ENTITY e SYSTEM "{folder}/secret">]>\n<configuration>'
    conf({"nutch-site.xml": site(http_agent_name="&e;").replace("<configuration>", entity)})
    with pytest.raises(UsageError, match="not valid XML"):
        settings_from(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_people_save_them(rules, conf, encoding):
    files = {
        "regex-urlfilter.txt": "# café \n\u2013 /private \n\n  +^http://a\\.example/\t\n",
        "nutch-site.xml": "\n" + site(http_agent_description="café"),
        "regex-normalize.xml": rewrites(("\n  index\\.html$\n", " ")),
    }
    found = rules({name: t.replace("\n", "\r\n").encode(encoding) for name, t in files.items()})
    urls = ("http://a.example/", "http://a.example/private", "http://b.example/")
    assert kept(found, *urls) == [True, False, False]
    assert found.normalize("http://a.example/index.html") == "http://a.example/"
    assert settings_from(conf({}))["WEBMINE_AGENT_DESCRIPTION"] == "café"


def test_every_filter_must_accept_and_the_deciding_line_is_named(rules):
    found = rules(
        {
            "crawl-urlfilter.txt": "-secret\n+.",
            "domain-urlfilter.txt": "Example.ORG\nbücher.de # books\nco.uk",
            "prefix-urlfilter.txt": "https://",
            "suffix-urlfilter.txt": "+\n+I\n+P\n.gif",
        }
    )
    good = ("https://a.example.org/", "https://xn--bcher-kva.de/", "https://a.b.co.uk:8/x?y.gif")
    assert kept(found, *good) == [True] * 3
    for url, rule in {
        "https://example.org/secret": "crawl-urlfilter.txt, line 1: -secret",
        "https://example.com/": "domain-urlfilter.txt: not listed",
        "http://example.org/": "prefix-urlfilter.txt: no prefix matches",
        "https://example.org/a.GIF?b": "suffix-urlfilter.txt, line 4: .gif",
    }.items():
        assert found.rejection(url).endswith(rule)


@pytest.mark.parametrize("file", ["nutch-site.xml", "nutch-default.xml"])
def test_plugin_includes_chooses_the_files(rules, file):
    files = {"regex-urlfilter.txt": "-a$\n+.", "prefix-urlfilter.txt": "ftp://"}
    found = rules(files | {file: site(plugin_includes="protocol-http|urlfilter-(regex|suffix)")})
    assert kept(found, "http://h.example/a", "http://h.example/b") == [False, True]


def test_inline_rules_beat_the_file(rules):
    inline = site(urlfilter_regex_rules="-b$\n      +.")
    found = rules({"regex-urlfilter.txt": "-a$\n+.", "nutch-site.xml": inline})
    assert kept(found, "http://h.example/a", "http://h.example/b") == [True, False]


def test_rules_see_urls_as_nutch_spells_them(rules):
    found = rules({"regex-urlfilter.txt": "+/~ann/\n+^file:/srv/\n+^file:///opt/"})
    urls = ("http://h.example/%7Eann/", "file:///srv/a", "file:///opt/a", "file:///etc/a")
    assert kept(found, *urls) == [True, True, True, False]


def test_a_runaway_pattern_costs_one_url(rules):
    found = rules({"regex-urlfilter.txt": "-(a|aa)+\\1b$\n+."})
    assert "gave up" in found.rejection("http://h.example/" + "a" * 3000 + "bb")
    assert found.rejection("http://h.example/") is None


def test_normaliser_steps_and_fingerprint(rules):
    before = rules({"regex-normalize.xml": rewrites(("//www\\.", "//"), ("(?i)/HOME$", "/"))})
    steps = before.trace("http://www.h.example/home")
    assert [step.url for step in steps] == ["http://h.example/home", "http://h.example/"]
    assert "regex-normalize.xml, line 3" in steps[1].rule
    assert before.normalize("http://h.example/%7ea") == "http://h.example/%7ea"
    assert rules({"regex-normalize.xml": rewrites(("a", "b"))}).fingerprint != before.fingerprint
