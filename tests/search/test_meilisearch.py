"""The documents in Meilisearch, and suggestions, on real servers."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import meilisearch
import pytest
import urllib3

from benchmarks.corpus import free_port, wait_for_port
from tests.support.indexes import page
from tests.support.pages import store_pages
from webmine import servers
from webmine.search import Searcher, drop_index, index_crawl
from webmine.search.meili import meili_clients
from webmine.search.remote import MeiliDownError, MeiliError
from webmine.search.suggestions import Suggester
from webmine.servers.programs import MEILISEARCH, find_program
from webmine.store.pages import remove_pages
from webmine.urls.normalize import url_id

KEY = "a-key-of-sixteen-bytes-or-more"


def documents(config, url, key):
    index = meilisearch.Client(url, key).index(f"webmine_{config['WEBMINE_CRAWL']}")
    return index.get_stats().number_of_documents


def suggested(config, text):
    return [each.title for each in Suggester(config, Searcher(config)).suggest(text)]


def test_a_stock_client_searches_with_the_printed_key(webmine, db, config, tmp_path, monkeypatch):
    pages = [page("a", "Open\tdaily.", title="Library", meta={"by": "Zoe"}), page("b", "Gone")]
    store_pages(db, pages)
    with monkeypatch.context() as patch:
        (netrc := tmp_path / "netrc").write_text("default login someone password else\n")
        patch.setenv("NETRC", str(netrc))
        patch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
        fields = config.replace(WEBMINE_FIELDS={"by": "meta:by"})
        assert index_crawl(db, fields).meilisearch_error is None
    remove_pages(db, {url_id(pages[1].url): 0})
    Suggester(config, Searcher(config)).catch_up()
    [shown] = webmine.json("services", "search-key")
    index = meilisearch.Client(shown["url"], shown["key"]).index(shown["index"])
    [hit] = index.search("dailz", {"filter": "fields.by = Zoe", "sort": ["date:desc"]})["hits"]
    assert (hit["url"], hit["title"], hit["text"]) == (pages[0].url, "Library", "Open daily.")
    assert index.search("", {"facets": ["language"]})["facetDistribution"] == {
        "language": {"en": 1}
    }
    with pytest.raises(meilisearch.errors.MeilisearchApiError):
        index.delete_all_documents()
    assert meili_clients(config)[0].search_key(shown["index"]) == shown["key"]


def test_a_later_command_keeps_the_length_of_the_text(db, config):
    store_pages(db, [page("a", "Open daily until late")])
    index_crawl(db, config.replace(WEBMINE_MEILI_TEXT_CHARACTERS=10))
    store_pages(db, [page("b", "Shut daily until early")])
    Suggester(config, Searcher(config)).catch_up()
    hits = meili_clients(config)[0].index(f"webmine_{db.name}").search("daily")["hits"]
    assert sorted(hit["text"] for hit in hits) == ["Open daily", "Shut daily"]


def test_a_refusal_and_a_failed_task_are_named_and_are_no_outage(db, config):
    index_crawl(db, config)
    [client] = meili_clients(config)
    index = client.index(f"webmine_{db.name}")
    with pytest.raises(MeiliError, match="refused the work") as refused:
        index.search("", {"filter": "("})
    assert not isinstance(refused.value, MeiliDownError)
    with pytest.raises(MeiliError, match="failed a task"):
        client.wait(index.add_documents([{"id": "no id"}]).task_uid)


@pytest.mark.slow
def test_our_own_server_may_die_or_be_upgraded(db, config, tmp_path):
    uri = servers.mongo_uri(config)
    config = config.replace(WEBMINE_HOME=str(tmp_path), WEBMINE_MONGO_URI=uri)
    store_pages(db, [page(number, f"tide {number}") for number in range(1100)])
    server, killed = servers.local_servers(config)[1], []

    def kill(_seen):
        if not killed:
            killed.append(server.use())
            subprocess.run(["kill", "-9", str(server.folder.server.pid)], check=True)

    try:
        assert index_crawl(db, config, progress=kill).meilisearch_error is None
        assert documents(config, server.use(), server.key) == 1100
        server.stop()
        (server.folder.data / "VERSION").write_text("1.4.0")
        Suggester(config, Searcher(config)).catch_up()
        assert documents(config, server.use(), server.key) == 1100
    finally:
        server.stop()


@pytest.fixture
def two_servers(tmp_path):
    started = {}
    for name in "ab":
        address = f"127.0.0.1:{(port := free_port())}"
        command = [find_program(MEILISEARCH)[0], "--no-analytics", "--log-level=OFF"]
        command += [f"--db-path={name}", f"--http-addr={address}", f"--master-key={KEY}"]
        process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
        started[f"http://{address}"] = process
        wait_for_port(port, process)
    yield started
    for process in started.values():
        process.kill()
        process.wait()


def test_servers_split_the_documents_and_search_outlives_them(db, config, two_servers):
    titles = [f"Harbour {name}" for name in ("office", "tours")]
    store_pages(db, [page(f"h{n}.example/", "tide", title=titles[n > 0]) for n in range(20)])
    one = config.replace(WEBMINE_MEILI_URL=list(two_servers)[:1], WEBMINE_MEILI_KEY=KEY)
    two = one.replace(WEBMINE_MEILI_URL=list(two_servers))
    index_crawl(db, one)
    index_crawl(db, two)
    counts = [documents(two, url, KEY) for url in two_servers]
    assert (sum(counts), all(counts)) == (20, True)
    assert suggested(two, "harbuor off") == titles[:1]
    wrong = index_crawl(db, two.replace(WEBMINE_MEILI_KEY="wrong"))
    assert "correct WEBMINE_MEILI_KEY" in wrong.meilisearch_error
    for process in two_servers.values():
        process.kill()
        process.wait()
    store_pages(db, [page("new", "storm")])
    assert "does not answer" in index_crawl(db, two).meilisearch_error
    assert Searcher(two, follow=False).search("storm").total == 1
    assert suggested(two, "harbour off")[0] == titles[0]


@pytest.mark.slow
def test_a_proxy_with_a_private_authority_and_a_size_limit(db, config, tmp_path):
    [(url, key)], pem = servers.meili_servers(config), str(tmp_path / "proxy.pem")
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=proxy"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{pem}.key", "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    deletions = []

    class Proxy(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            deletions.extend([body] * (self.command == "DELETE"))
            status, data = 413, b"<h1>Too large</h1>"
            if len(body) < 4000:
                answer = urllib3.request(
                    self.command, url + self.path, body=body, headers=dict(self.headers)
                )
                status, data = answer.status, answer.data
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PATCH = do_DELETE = relay  # noqa: N815

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, f"{pem}.key")
    store_pages(db, [page(number, "tide " * 100) for number in range(20)])
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        address = f"https://127.0.0.1:{proxy.server_port}"
        behind = config.replace(WEBMINE_MEILI_URL=address, WEBMINE_MEILI_KEY=key)
        assert "WEBMINE_CA_FILE" in index_crawl(db, behind).meilisearch_error
        trusting = behind.replace(WEBMINE_CA_FILE=pem)
        assert index_crawl(db, trusting).meilisearch_error is None
        assert documents(config, url, key) == 20
        drop_index(db, trusting)
        proxy.shutdown()
    # A body that Meilisearch leaves unread can hang the next request on that connection.
    assert deletions == [b""]


def test_suggestions_obey_an_exclusion_however_it_is_written(db, config):
    store_pages(db, [page("a", title="Tide ferry"), page("b", title="Tide moon")])
    index_crawl(db, config)
    for text in ("tide -ferry", "tide \u2013ferry", "tide (-ferry)", "tide\u3000-ferry"):
        assert suggested(config, text) == ["Tide moon"]


def test_suggestions_have_titles_first_and_then_the_best_page_for_the_whole_text(db, config):
    pages = [
        page("codes", f"{'Other codes. ' * 100}{'The lock is busy. ' * 9}", title="Result codes"),
        page("news", f"A busy lock was mended. {'More news. ' * 100}", title="News"),
        page("named", "What to do.", title="Busy locksmiths"),
        page("half", "A busy day.", title="Diary"),
    ]
    store_pages(db, pages)
    index_crawl(db, config)
    assert suggested(config, "busy lock") == ["Busy locksmiths", "Result codes", "News"]
