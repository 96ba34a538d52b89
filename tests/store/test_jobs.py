"""Jobs on a whole crawl wait for one another, and outlast their server."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from pymongo import MongoClient

from tests.support.commands import wait_until
from tests.support.graphs import page, store_pages
from webmine import graph, servers
from webmine.cli.commands.status import delete_crawl
from webmine.config import Config
from webmine.crawl.plan import open_for_crawl
from webmine.dedup.recluster import recluster_changed
from webmine.errors import WebmineError
from webmine.graph import ranking
from webmine.search import Searcher, index_crawl
from webmine.search.suggestions import Suggester
from webmine.servers.programs import MONGODB, find_program
from webmine.store.database import crawl_names, drop_database, open_database, upgrade
from webmine.store.health import end_watch, report_watch
from webmine.store.jobs import DELETING, job_lock
from webmine.store.outages import retry_on_outage
from webmine.store.ranks import top_ranks
from webmine.store.seeds import add_seeds
from webmine.store.server import server_run
from webmine.store.stats import estimate_pages
from webmine.store.workers import running_step
from webmine.web.site import Site

PAGES = [page("a", "b"), page("b", "a", "c"), page("c")]


@pytest.mark.parametrize(
    "job", [graph.rank, graph.invert_links, recluster_changed, index_crawl, delete_crawl]
)
def test_a_job_waits_for_the_one_that_runs(db, config, caplog, job):
    store_pages(db, PAGES)
    with ThreadPoolExecutor() as threads:
        with job_lock(db, config, "ranking"):
            second = threads.submit(job, db, config)
            wait_until(lambda: "Another process is ranking this crawl" in caplog.text)
            assert not second.done()
        second.result()
    assert (db.name in crawl_names(config)) == (job is not delete_crawl)


def test_a_job_that_waited_for_a_deletion_leaves_nothing_behind(db, config, caplog):
    with ThreadPoolExecutor() as threads, job_lock(db, config, "deleting"):
        second = threads.submit(graph.rank, db, config)
        wait_until(lambda: "waiting" in caplog.text)
        drop_database(db)
        with pytest.raises(WebmineError, match="has been deleted"):
            second.result()
    assert db.name not in crawl_names(config)


def test_a_dead_process_holds_up_nobody(db, config, caplog):
    with job_lock(db, config, "ranking"):
        db.meta.update_one({"_id": "lock:job"}, {"$inc": {"process_start": 1}})
        thread = threading.Thread(target=graph.invert_links, args=(db, config))
        thread.start()
        thread.join()
    assert "waiting" not in caplog.text


def test_a_watched_crawl_is_not_deleted_and_a_changed_rule_names_the_watcher(db, config, caplog):
    open_for_crawl(config, ["http://site.example/"])
    add_seeds(db, ["http://site.example/"])
    report_watch(db, None, ran=True)
    open_for_crawl(config.replace(WEBMINE_EXCLUDE=["/old"]), [])
    assert "--watch keeps its own settings" in caplog.text
    with pytest.raises(WebmineError, match="is running: stop it first"):
        delete_crawl(db, config)
    end_watch(db)
    delete_crawl(db, config)
    with pytest.raises(WebmineError, match="has been deleted"):
        upgrade(db)


def test_a_server_does_not_index_a_crawl_that_is_being_deleted(db, config):
    store_pages(db, PAGES)
    searcher = Searcher(config)
    with job_lock(db, config, DELETING):
        for follower in (searcher, Suggester(config, searcher)):
            with pytest.raises(WebmineError, match="has been deleted"):
                follower.catch_up()
    assert not list(servers.home(config).glob(f"indexes/{db.name}.*"))


def test_the_remains_of_a_crawl_can_be_deleted(db, config, webmine):
    drop_database(db)
    db.set_note("ranks", nodes=1)
    assert db.name not in Site(Config.load()).crawls()
    webmine.run("crawls", "delete", db.name)
    assert db.name not in crawl_names(config)


@pytest.mark.slow
def test_our_own_server_is_restarted_and_the_job_goes_on(tmp_path, monkeypatch):
    config = Config({"home": str(tmp_path)})
    db, store, attempts = open_database(config, create=True), ranking._store, []

    def die_twice(*arguments):
        """The first death breaks off a write. The driver hides the second."""
        attempts.append(len(attempts))
        if len(attempts) < 3:
            run = server_run(db)
            pid = db.database.client.admin.command("serverStatus")["pid"]
            os.kill(pid, signal.SIGKILL)
        if len(attempts) == 2:
            wait_until(lambda: retry_on_outage(config, lambda: server_run(db)) != run)
        store(*arguments)

    try:
        store_pages(db, PAGES)
        monkeypatch.setattr(ranking, "_store", die_twice)
        assert graph.rank_crawl(db, config).nodes == len(top_ranks(db)) == 3
        assert attempts == [0, 1, 2]
        assert estimate_pages(db)
    finally:
        servers.local_servers(config)[0].stop()


@pytest.mark.slow
def test_the_role_read_write_is_enough(config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("auth")
    mongod, _ = find_program(MONGODB, None, config["WEBMINE_CONDA_CHANNEL"])
    options = [f"--dbpath={folder}", f"--bind_ip={folder}/s.sock", "--nounixsocket", "--auth"]
    server = subprocess.Popen([mongod, *options], stdout=subprocess.DEVNULL)
    try:
        address, role = quote(f"{folder}/s.sock", ""), "webmine_" + config["WEBMINE_CRAWL"]
        with MongoClient(f"mongodb://{address}") as client:
            client.admin.command("createUser", "root", pwd="secret", roles=["root"])
        with MongoClient(f"mongodb://root:secret@{address}") as client:
            client.admin.command(
                "createUser", "ann", pwd="secret", roles=[{"role": "readWrite", "db": role}]
            )
        config = config.replace(mongo_uri=f"mongodb://ann:secret@{address}")
        store_pages(db := open_database(config, create=True), PAGES)
        recluster_changed(db, config)
        graph.rank_crawl(db, config)
        assert index_crawl(db, config).indexed == 3
        assert crawl_names(config) == [db.name]
        delete_crawl(db, config)
        assert crawl_names(config) == []
    finally:
        server.kill()
        server.wait()


def test_a_crawl_that_is_deleted_while_it_is_open_says_so(db):
    assert db.uid
    drop_database(db)
    with pytest.raises(WebmineError, match="has been deleted"):
        assert db.uid


def test_a_crawl_is_not_deleted_under_an_import_or_a_step(db, config):
    with running_step(db, 60), pytest.raises(WebmineError, match="is running: stop it first"):
        delete_crawl(db, config)
    delete_crawl(db, config)
    assert db.name not in crawl_names(config)
