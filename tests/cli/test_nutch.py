"""Tutorials' command lines, as typed into a shell."""

import csv
import os
import re
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from tests.support.fork_server import forked_command
from tests.support.site import Reply, html, redirect
from webmine.cli import load_commands
from webmine.config import Config
from webmine.errors import UsageError, WebmineError
from webmine.nutch.paths import open_crawl
from webmine.store.pages import iter_pages


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": html("Home", "/a", "/copy", "/moved", "/missing"),
            "/a": html("Otters", "/b", "/private/x"),
            "/copy": html("Otters", "/b", "/private/x"),
            "/moved": redirect("/a", 301),
            "/b": html("Deep", "/c"),
            "/c": html("Deeper"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /private"),
        }
    )


@pytest.fixture
def shell(tmp_path, name, site):
    (tmp_path / "urls").mkdir()
    for seeds in ("url", "urls/seed.txt"):
        (tmp_path / seeds).write_text(site.url() + "\n")

    def run(script, expect=0):
        prelude = f'set -e; nutch() {{ {shlex.join(forked_command())} nutch "$@"; }}\n'
        inherited = {key: value for key, value in os.environ.items() if "NUTCH" not in key}
        done = subprocess.run(
            ["bash", "-c", prelude + script],
            cwd=tmp_path,
            env=inherited | {"WEBMINE_CRAWL": name, "WEBMINE_DELAY": "0"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == expect, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def nutch(tmp_path, monkeypatch):
    """A line that fetches nothing needs no process: the shell only expands its words."""
    monkeypatch.chdir(tmp_path)
    for variable in ("NUTCH_HOME", "NUTCH_CONF_DIR"):
        monkeypatch.delenv(variable, raising=False)

    def run(line, stdin=None):
        words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True)
        arguments = ["nutch", *words.splitlines()]
        result = CliRunner().invoke(load_commands(), arguments, stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return run


def crawl_in(folder):
    return open_crawl(Config.load(), [folder])


def titles(folder):
    return sorted(page.title for page in iter_pages(crawl_in(folder)))


@pytest.mark.slow
def test_the_one_step_crawl_and_its_readers(shell, nutch, site, tmp_path):
    shell("nutch crawl urls -dir mycrawl -depth 3 -threads 10 -delay 1 -topN 50")
    assert titles(tmp_path / "mycrawl") == ["Deep", "Home", "Otters", "Otters"]
    assert min(site.gaps) >= 1

    stats = nutch("readdb mycrawl/crawldb -stats -sort")
    assert "TOTAL urls:\t8\n" in stats
    assert f"status 2 (db_fetched):\t3\n   {site.host} :\t3\n" in stats

    nutch("readdb mycrawl/crawldb -dump out -format csv")
    with (tmp_path / "out/part-00000").open() as file:
        rows = [(row["Url"], row["Status name"]) for row in csv.DictReader(file)]
    assert rows == sorted(rows)
    for path, status in {"/c": "unfetched", "/missing": "gone", "/moved": "redir_perm"}.items():
        assert (site.url(path), f"db_{status}") in rows

    nutch("readdb mycrawl/crawldb -topN 10 out")
    top = shell("cat out/part-*").stdout.splitlines()
    scores = [float(line.split("\t")[0]) for line in top]
    assert len(scores) == 8
    assert scores == sorted(scores, reverse=True)

    both = nutch(f"readdb mycrawl/crawldb \u2013stats \u2013url {site.url('/b')}")
    assert f"done\nURL: {site.url('/b')}\nVersion: 7\nStatus: 2 (db_fetched)\n" in both

    nutch("readlinkdb mycrawl/linkdb/ -dump mylinks")
    links = shell("cat mylinks/part-00000").stdout
    assert f"{site.url('/c')}\tInlinks:\n fromUrl: {site.url('/b')} anchor: link\n\n" in links

    nutch("mergesegs whole-segments mycrawl/segments/*")
    nutch("readseg -dump whole-segments/2* dump-outlinks")
    found = shell("egrep 'URL|toUrl' dump-outlinks/dump").stdout
    assert f"URL:: {site.url('/b')}\n  outlink: toUrl: {site.url('/c')} anchor: link\n" in found

    listed = nutch("segread -list -dir mycrawl/segments").splitlines()
    assert [row.split("\t")[-2:] for row in listed[1:]] == [["1", "1"], ["4", "2"], ["1", "1"]]
    with pytest.raises(UsageError, match="no earlier dump"):
        nutch("readdb mycrawl/crawldb -dump urls")


@pytest.mark.slow
def test_nutch_0_7(shell, site, tmp_path, webmine):
    shell(
        """
        nutch admin db -create ; nutch inject db -urlfile url ; nutch generate db segments -topN 20
        s=`ls -d segments/2* | tail -1` ; nutch fetch $s ; nutch updatedb db $s
        nutch analyze db 3 ; nutch index $s ; nutch dedup segments tmp
        """
    )
    assert site.paths == ["/"]
    db = crawl_in(tmp_path / "db")
    [hit] = webmine.json("search", "home", "--name", db.name)["hits"]
    assert hit["url"] == site.url()
    assert next(iter_pages(db)).pagerank > 0


@pytest.mark.slow
def test_nutch_1(shell, site, tmp_path, webmine):
    (tmp_path / "urls/more.txt").write_text(f"{site.url('/a')}\n{site.url('/copy')}\n")
    done = shell(
        """
        nutch inject crawl/crawldb urls ; nutch generate crawl/crawldb crawl/segments
        s=`ls -d crawl/segments/2* | tail -1` ; nutch fetch $s ; nutch parse $s
        nutch updatedb crawl/crawldb $s ; nutch invertlinks crawl/linkdb -dir crawl/segments
        nutch dedup crawl/crawldb ; nutch index crawl/crawldb $s
        test -d $s/crawl_parse
        """
    )
    assert titles(tmp_path / "crawl") == ["Home", "Otters", "Otters"]
    assert "1 documents marked as duplicates" in done.stderr
    name = crawl_in(tmp_path / "crawl").name
    assert webmine.json("search", "otters", "--name", name)["total"] == 1


@pytest.mark.slow
def test_the_old_crawl_script_with_solr_and_a_folder_that_is_no_seed_list(shell, tmp_path):
    shell("nutch crawl urls crawl http://127.0.0.1:9/solr/ 1")
    assert titles(tmp_path / "crawl") == ["Home"]
    done = shell("mkdir packed ; gzip -c urls/* > packed/seed.txt.gz ; nutch inject db packed")
    assert "packed is crawled as documents" in done.stderr


@pytest.mark.slow
def test_nutch_2(shell, nutch, name, site):
    batch = shell("nutch inject urls/ ; nutch generate -topN 10").stdout.split()[-1]
    shell(
        f"nutch fetch {batch} ; nutch parse {batch} ; nutch updatedb ; nutch readdb -dump out_dir"
    )
    dump = shell("cat out_dir/part-r-00000").stdout
    assert dump.startswith(f"{site.url()}\tkey:\t1.0.0.127:http:{site.port}/\n")
    statuses = re.findall(r"status:\t(.*)", dump)
    assert statuses == ["2 (status_fetched)"] + ["1 (status_unfetched)"] * 4
    row = nutch(f"readdb -crawlId {name} -url {site.url()} -links -text -content -headers")
    for piece in (f"outlink:\t{site.url('/a')}\tlink", "text:start:", "<title>Home", "header:\t"):
        assert piece in row


@pytest.mark.slow
def test_no_reader_shows_a_removed_page(nutch, webmine, name, site):
    webmine.crawl(site.url("/c"))
    webmine.run("remove", site.url("/c"), "-sMEILI=false")
    row = nutch(f"readdb -url {site.url('/c')} -text -content -crawlId {name}")
    assert "status_fetched" in row
    assert "Deeper" not in row
    webmine.run("generate", "--add-days", 40)
    assert site.url("/c") not in webmine.run("readseg", "--dump").stdout


@pytest.mark.slow
def test_rule_files_alone_decide_the_scope(shell, nutch, monkeypatch, serve, tmp_path):
    other = serve(
        {"/": html("Other", "/no"), "/notes.js": Reply("a", headers={"Content-Type": "text/plain"})}
    )
    first = serve({"/": html("First", other.url(), other.url("/notes.js"), "/no")})
    (tmp_path / "files").mkdir()
    (tmp_path / "files/local.html").write_text(html("Local"))
    (tmp_path / "url").write_text(f"{first.url()}\nfile:{tmp_path}/files/local.html\n")
    conf = tmp_path / "home/conf"
    conf.mkdir(parents=True)
    (conf / "crawl-urlfilter.txt").write_text("-/no$\n+^http://127\\.0\\.0\\.1:\n+^file:/\n-.\n")
    (conf / "regex-urlfilter.txt").write_text("-secret\n+.\n")
    shell("NUTCH_HOME=home nutch crawl -Dhttp.agent.name=Otter url -dir c -depth 3")
    assert sorted(other.paths) == ["/", "/notes.js"]
    assert first.paths == ["/"]
    assert first.log[0].headers["User-Agent"].startswith("Otter")
    assert {"First", "Local", "Other"} <= set(titles(tmp_path / "c"))
    # With no conf folder in reach, the crawl keeps its rules: /no stays out.
    with pytest.raises(WebmineError, match="Nothing is due"):
        nutch("generate c/crawldb c/segments")
    assert nutch("generate c/crawldb c/segments -adddays 31").startswith("c/segments/2")

    monkeypatch.chdir("home")
    checked = nutch("filterchecker -stdin", "http://a.example/no\nhttp://a.example/secret\n")
    assert checked == "+http://a.example/no\n-http://a.example/secret\n"


@pytest.mark.slow
def test_rounds_end_where_the_continuous_crawl_does(shell, site, tmp_path, webmine, db):
    site.routes["/robots.txt"].body += f"\nSitemap: {site.url('/map.xml')}"
    listed = f"<urlset><url><loc>{site.url('/unlinked')}</loc></url></urlset>"
    site.routes["/map.xml"] = Reply(listed, headers={"Content-Type": "application/xml"})
    site.routes["/unlinked"] = html("Alone", "/c", "/a?utm_source=x", "http://elsewhere.example/")
    shell("nutch crawl -s urls rounds -1")
    webmine.crawl(site.url())

    def contents(crawl):
        pages = {p.url: (p.text, p.links, p.duplicate_of) for p in iter_pages(crawl)}
        return pages, {each["url"]: each.get("reason") for each in crawl.urls.find()}

    assert contents(crawl_in(tmp_path / "rounds")) == contents(db)
    assert len(titles(tmp_path / "rounds")) == 6


def test_a_bad_field_is_refused_before_the_crawl(nutch, tmp_path):
    with pytest.raises(UsageError, match="cannot have a field 'title'"):
        nutch("""-s 'FIELDS={"title": "meta:x"}' crawl -i -s http://127.0.0.1/ c 0""")
    assert not (tmp_path / "c").exists()


def test_a_dmoz_dump_and_a_cap_for_each_host(nutch, tmp_path):
    pages = [f'<ExternalPage about="http://{h}.example/{n}"/>' for h in "ab" for n in range(3)]
    (tmp_path / "dmoz.rdf").write_text(f'<RDF><Topic r:id="Top/Science"/>{"".join(pages)}</RDF>')
    nutch("admin db create")
    nutch("inject db -dmozfile dmoz.rdf -topic Top/Science")
    nutch("generate -D generate.max.count=2 -D crawl.gen.delay=0 db segments -maxNumSegments 5")
    listed = nutch("readseg -list -dir segments").splitlines()[1:]
    assert [row.split("\t")[1] for row in listed] == ["4", "2"]

    name = crawl_in(tmp_path / "db").name
    for early in ("updatedb db segments/*", "index db segments/*", "invertlinks l -dir segments"):
        with pytest.raises(WebmineError, match=rf"run `webmine fetch \d+ --name {name}` first"):
            nutch(early)
    with pytest.raises(WebmineError, match="0 records selected"):
        nutch("generate db segments")
    nutch("admin other -create")
    with pytest.raises(UsageError, match="name the folders of one crawl"):
        nutch("updatedb other segments/*")


def test_an_empty_setting_lifts_a_saved_limit(nutch):
    nutch("-s MAX_PAGES=0 inject db http://127.0.0.1/")
    assert nutch("-s MAX_PAGES= generate db segments").startswith("segments/2")


def test_seeds_must_pass_the_filters(nutch, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf/regex-urlfilter.txt").write_text("-//b\n+.")
    (tmp_path / "seeds").write_text("http://a.example/\nhttp://b.example/\n")
    with pytest.raises(UsageError, match=r"reject every seed .* line 1: -//b"):
        nutch("inject db http://b.example/")
    assert not (tmp_path / "db").exists()
    nutch("inject db seeds")
    assert "TOTAL urls:\t1\n" in nutch("readdb db -stats")
    nutch("inject db seeds -noFilter")
    assert "TOTAL urls:\t2\n" in nutch("readdb db -stats")


def test_later_seeds_must_pass_the_saved_filters(nutch, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/regex-urlfilter.txt").write_text("-private\n+.")
    nutch("--nutch-conf rules inject c/crawldb http://127.0.0.1/")
    name = crawl_in(tmp_path / "c").name
    for line in ("inject c/crawldb", f"inject -crawlId {name}", "crawl c 0 -s"):
        with pytest.raises(UsageError, match="reject every seed"):
            nutch(f"{line} http://127.0.0.1/private")


@pytest.mark.slow
def test_a_crawl_that_gets_no_page_fails(shell, site):
    failed = shell(f"nutch crawl {site.url('/missing')} -dir empty", expect=1)
    assert "No page could be fetched (gone)" in failed.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("injct db urls", "did you mean inject"),
        ("crawl -s urls db", "needs DIR and ROUNDS"),
        ("warc out -dir segments", "webmine export warc"),
        ("inject db no-such-folder/", "no-such-folder"),
        ("fetch segments/2*", "no folder segments/2*"),
    ],
)
def test_a_wrong_call(nutch, tmp_path, line, cause):
    with pytest.raises(UsageError, match=cause):
        nutch(line)
    assert not (tmp_path / "db").exists()


@pytest.mark.slow
def test_a_seed_logs_in(shell, serve, tmp_path):
    refusal = Reply("", 401, {"WWW-Authenticate": "Basic"})
    site = serve(lambda hit: html("Inside") if hit.headers["Authorization"] else refusal)
    shell(f"nutch crawl -s http://ann:secret@{site.host}/ c 1")
    assert titles(tmp_path / "c") == ["Inside"]


@pytest.mark.slow
def test_a_nightly_crawl_finishes_on_a_bad_day_and_says_so(shell, serve, tmp_path):
    pages = {f"/{n}": html(f"page {n}") for n in range(4)}
    good = serve({"/": html("Good", "/broken"), "/broken": Reply("", 500)})
    bad = serve(pages)
    seeds = [good.url(), *map(bad.url, pages)]
    (tmp_path / "url").write_text("\n".join(seeds))
    line = "nutch -s REFRESH=1 -s RETRY_TIMES=0 -s INDEX=0 {} crawl -s url crawl -1"
    shell(line.format(""))
    assert good.paths.count("/broken") == 1

    bad.routes = {}
    good.routes |= {"/": html("Good", "/new"), "/new": html("New")}
    assert "Pages were kept" in shell(line.format(""), expect=1).stderr
    assert len(titles(tmp_path / "crawl/crawldb")) == 6
    shell(line.format("--accept-losses"))
    assert titles(tmp_path / "crawl/crawldb") == ["Good", "New"]

    good.routes = bad.routes = lambda hit: Reply("", 503)
    assert "No seed could be fetched" in shell(line.format(""), expect=1).stderr
    good.routes = {"/": html("Back")}
    shell(line.format("--accept-losses"))
    assert "Back" in titles(tmp_path / "crawl/crawldb")


@pytest.mark.slow
def test_pages_kept_in_one_segment_do_not_stop_the_update_of_the_next(shell, serve, tmp_path):
    pages = {f"/{n}": html(f"page {n}") for n in range(4)}
    bad, good = serve(pages), serve({"/": html("Good", "/next")})
    (tmp_path / "url").write_text("\n".join(map(bad.url, pages)))
    shell("nutch crawl -s url c 1")
    bad.routes = {}
    fetch = "nutch fetch -parse $(nutch generate c/crawldb c/segments {})"
    shell(f"{fetch.format('-adddays 40')}; nutch inject c/crawldb {good.url()}; {fetch.format('')}")
    assert "Pages were kept" in shell("nutch updatedb c/crawldb -dir c/segments", expect=1).stderr
    assert "db_unfetched" in shell(f"nutch readdb c/crawldb -url {good.url('/next')}").stdout


@pytest.mark.slow
def test_a_folder_of_segments_may_hold_pruned_and_unfetched_ones(shell, nutch, webmine, tmp_path):
    shell("nutch crawl -s urls crawl 2")
    first = min((tmp_path / "crawl/segments").iterdir())
    webmine.run("prune", "--keep", 1, "--name", crawl_in(tmp_path / "crawl/crawldb").name)
    nutch("generate crawl/crawldb crawl/segments")
    assert "skipping it" in shell("nutch updatedb crawl/crawldb -dir crawl/segments").stderr
    nutch("invertlinks crawl/linkdb -dir crawl/segments")
    assert len(nutch("readseg -list -dir crawl/segments").splitlines()) == 3
    with pytest.raises(UsageError, match="was pruned"):
        nutch(f"readseg -list {first}")


@pytest.mark.slow
def test_index_keeps_the_options_of_linkrank(shell, nutch, webmine, tmp_path):
    shell("nutch crawl -D link.analyze.damping.factor=0.7 -s urls c 2")
    nutch("webgraph -segmentDir c/segments -webgraphdb c/graph")
    nutch("linkrank -D link.analyze.damping.factor=0.5 -webgraphdb c/graph")
    export = ("export", "pages", "--fields", "pagerank", "--name", crawl_in(tmp_path / "c").name)
    before = webmine.run(*export).stdout
    nutch("-s MEILI=false index c/crawldb")
    assert webmine.run(*export).stdout == before


@pytest.mark.slow
def test_linkrank_and_the_readers_of_one_url(shell, nutch, site, tmp_path):
    shell("nutch crawl urls -dir ranked -depth 3")
    nutch("webgraph -segmentDir ranked/segments -webgraphdb ranked/graph")
    nutch("linkrank -webgraphdb ranked/graph")
    before = nutch("readdb ranked/crawldb -topN 10 out") + shell("cat out/*").stdout
    nutch("scoreupdater -crawldb ranked/crawldb -webgraphdb ranked/graph")
    assert nutch("readdb ranked/crawldb -topN 10 out") + shell("cat out/*").stdout != before

    links = nutch(f"readlinkdb ranked/linkdb -url {site.url('/c')}")
    assert links == f"fromUrl: {site.url('/b')} anchor: link\n"
    assert "(fetch_gone)" in nutch(f"readseg -get ranked/segments/* {site.url('/private/x')}")
    assert "(fetch_gone)" in nutch(f"readseg -get -dir ranked/segments {site.url('/private/x')}")
    stats = nutch(f"readdb -stats -sort -crawlId {crawl_in(tmp_path / 'ranked').name}")
    assert stats.startswith("Statistics for WebTable: \nTOTAL urls:\t8\n")
    assert stats.endswith(f"{site.host}:\t8\nWebTable statistics: done\n")
