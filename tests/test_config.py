import pytest

from webmine.config import Config
from webmine.errors import UsageError


def test_an_override_beats_the_environment_which_beats_the_profile(tmp_path, monkeypatch):
    profile = tmp_path / "profile.toml"
    profile.write_text('max_pages = 1\ndepth = 1\nscope = "any"\nrule_files = ["rules.txt"]')
    monkeypatch.setenv("WEBMINE_MAX_PAGES", "2")
    monkeypatch.setenv("WEBMINE_MAX_DEPTH", "2")
    config = Config.load({"config": str(profile), "max-pages": "3"})
    assert [
        config[f"WEBMINE_{key}"] for key in ("MAX_PAGES", "MAX_DEPTH", "SCOPE", "RULE_FILES")
    ] == [
        3,
        2,
        "any",
        [str(tmp_path / "rules.txt")],
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_reads_the_same_however_it_was_saved(tmp_path, encoding):
    profile = tmp_path / "profile.toml"
    profile.write_bytes('\r\n  DELAY = 2.5 \r\nScope = " Domain"\r\n'.encode(encoding))
    config = Config.load({"config": str(profile)})
    assert (config["DOWNLOAD_DELAY"], config["WEBMINE_SCOPE"]) == (2.5, "domain")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("max_page", "1", "did you mean WEBMINE_MAX_PAGES"),
        ("max_pages", "-1", "a whole number, 0 or more"),
        ("delay", "nan", "a number, 0 or more"),
        ("scope", "world", "one of prefix, host, domain, any"),
    ],
)
def test_a_wrong_setting_is_named_with_its_mend(name, value, message):
    with pytest.raises(UsageError, match=message):
        Config({name: value})


def test_a_comma_in_a_pattern_does_not_split_it():
    assert Config({"exclude": r"/\d{2,4}/"})["WEBMINE_EXCLUDE"] == [r"/\d{2,4}/"]


def test_a_non_breaking_space_is_kept_in_a_string_and_named_outside_one(tmp_path):
    profile = tmp_path / "profile.toml"
    profile.write_text('AGENT_DESCRIPTION = "a\xa0b"', "utf-8")
    assert Config.load({"config": str(profile)})["WEBMINE_AGENT_DESCRIPTION"] == "a\xa0b"
    profile.write_text("DELAY\xa0= 1", "utf-8")
    with pytest.raises(UsageError, match="non-breaking spaces"):
        Config.load({"config": str(profile)})


@pytest.mark.parametrize(
    ("text", "patterns"),
    [
        ("[]", []),
        (" [ ] ", []),
        ('[ "a", "b"]', ["a", "b"]),
        ("[1]", ["[1]"]),
        ("[\"']x", ["[\"']x"]),
    ],
)
def test_a_pattern_is_told_from_a_list_of_them(text, patterns):
    assert Config({"exclude": text})["WEBMINE_EXCLUDE"] == patterns


def test_losing_a_profiles_exclusions_is_said(tmp_path, caplog):
    (profile := tmp_path / "site.toml").write_text('exclude = ["/hr/"]')
    Config.load({"config": str(profile), "exclude": ["/hr/", "/old/"]})
    assert not caplog.text
    for _ in range(2):
        Config.load({"config": str(profile), "exclude": ["/old/"]})
    assert caplog.text.count("replace those of") == 1


def test_a_groups_settings_count_for_its_command(webmine, db):
    refused = webmine.run("crawls", "-s", "MONGO_URI=wrong:", "delete", webmine.name, expect=None)
    assert "MONGO_URI" in refused.stderr
    assert webmine.json("status")["name"] == webmine.name


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("crawl", "--exclude", ""), "matches every URL"),
        (("import", ""), "FILE is empty"),
        (("serve", "--name", ""), "cannot name a crawl"),
    ],
)
def test_an_empty_variable_is_refused(webmine, arguments, cause):
    assert cause in webmine.run(*arguments, expect=2).stderr


def test_a_wrong_item_of_a_list_is_told_the_choices():
    with pytest.raises(UsageError, match="any of loopback, private, link-local"):
        Config({"allow_addresses": ["127.0.0.1"]})


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["--max-pages", "9" * 20], "", "WEBMINE_MAX_PAGES is too large"),
        (["--delay", "1e300"], "", "DOWNLOAD_DELAY is too large"),
        (["-s", "HOST_HEADERS=" + "[" * 5000], "", "must be a table"),
        (["--config", "given"], "a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        (["--config", "given"], "delay" + ".a" * 900 + " = 1", "must be a number"),
        (["--config", "given"], "delay = " + "9" * 5000, "not valid TOML"),
        (["given"], "http://127.0.0.1/" + "a" * 20_000_000, "over 100,000 characters"),
    ],
    ids=range(7),
)
def test_outsize_input_gets_one_short_line(webmine, tmp_path, arguments, text, message):
    (tmp_path / "given").write_text(text)
    line = webmine.run("crawl", *arguments, expect=2)
    assert message in line.stderr
    assert (line.stderr.count("\n"), len(line.stderr) < 400) == (1, True)
