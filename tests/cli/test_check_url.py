def test_the_steps_and_the_deciding_rule_are_shown(webmine, tmp_path):
    (tmp_path / "rules.txt").write_text("+ /old/keep\n- /old/\n")
    urls = ["HTTP://ann:secret@example.org/old/keep;jsessionid=1", "example.org/old/a", "mailto:a"]
    assert webmine.run("check-url", *urls, "-s", "RULE_FILES=rules.txt").stdout.splitlines() == [
        "HTTP://example.org/old/keep;jsessionid=1",
        "  changed   http://example.org/old/keep;jsessionid=1  (as a browser reads it)",
        "  changed   http://example.org/old/keep  (session ids)",
        "  passed    length",
        "  passed    suffixes",
        "  passed    CMS pages",
        "  passed    rules.txt, line 1: + /old/keep",
        "  accepted  http://example.org/old/keep",
        "example.org/old/a",
        "  changed   http://example.org/old/a  (as a browser reads it)",
        "  passed    length",
        "  passed    suffixes",
        "  passed    CMS pages",
        "  rejected  rules.txt, line 2: - /old/",
        "mailto:a",
        "  rejected  not an http, https, ftp or file URL",
    ]


def test_a_dropped_route_is_not_blamed_on_another_rule(webmine):
    lines = webmine.run("check-url", "http://a.test/#/x").stdout.splitlines()
    assert lines[1] == "  changed   http://a.test/  (routes are pages only with --render)"


def test_a_named_crawls_saved_rules_apply(webmine):
    webmine.run("inject", "http://127.0.0.1/", "-s", "EXCLUDE=/hr")
    [verdict] = webmine.json("check-url", "http://127.0.0.1/hr", "--name", webmine.name)
    assert verdict["rejection"] == "WEBMINE_EXCLUDE: /hr"


def test_scope_robots_and_a_filter_in_the_working_folder(webmine, tmp_path):
    (tmp_path / "robots.txt").write_text("User-agent: *\nDisallow: /hr\n")
    (tmp_path / "mine.py").write_text(
        "def keep(url):\n    return 'draft' not in url or 'a draft'\n"
    )
    verdicts = webmine.json(
        *("check-url", "-", "--seed", "example.org", "--robots", "robots.txt"),
        *("-s", "URL_FILTERS=mine.keep"),
        stdin="example.org/%7Ea\n\nexample.com\nexample.org/hr\nexample.org/draft\n",
    )
    assert verdicts[0]["canonical"] == "http://example.org/~a"
    assert [each["rejection"] for each in verdicts] == [
        None,
        "outside the seeds' scope (host)",
        "robots.txt: Disallow: /hr",
        "a draft",
    ]
