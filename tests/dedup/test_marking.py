import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.duplicates import SITE, arrive, chain, marks, page
from tests.support.site import prose
from webmine.dedup.online import forget_pages
from webmine.dedup.recluster import recluster_changed
from webmine.dedup.shingles import jaccard, shingles
from webmine.store.database import open_database
from webmine.urls.normalize import url_id

ARTICLE = prose("article", 400)


def copies(*paths):
    return [page(path, f"{ARTICLE} printed from {path}") for path in paths]


def test_duplicates_are_marked_within_and_across_batches(db, config):
    arrive(db, config, *copies("a", "b"), page("other", prose("other", 400)))
    arrive(db, config, *copies("c"))
    assert marks(db) == {"b": "a", "c": "a"}
    assert db.pages.count_documents({}) == 4


def test_a_batch_may_be_repeated(db, config):
    arrive(db, config, *copies("a", "b"))
    arrive(db, config, *copies("b", "a", "b"))
    assert marks(db) == {"b": "a"}


def test_pages_without_text_never_merge(db, config):
    arrive(db, config, page("a", ""), page("b", ""), page("c", "→"), page("d", "→"))
    recluster_changed(db, config)
    assert marks(db) == {}


@pytest.mark.slow
def test_a_chain_of_similar_texts_does_not_become_one_cluster(db, config):
    config = config.replace(WEBMINE_DUPLICATE_THRESHOLD=0.8)
    texts = {f"{at:02}": text for at, text in enumerate(chain(30))}
    for path, text in texts.items():
        arrive(db, config, page(path, text))
    as_marked = marks(db)
    assert len(as_marked) == 15
    recluster_changed(db, config)
    for found in (as_marked, marks(db)):
        assert found
        assert not found.keys() & found.values()
        assert all(jaccard(shingles(texts[a]), shingles(texts[b])) >= 0.8 for a, b in found.items())
    assert db.pages.count_documents({}) == 30


def test_a_duplicate_takes_the_place_of_a_kept_page_that_goes(db, config):
    arrive(db, config, *copies("a", "longer", "bb"))
    db.pages.delete_one({"_id": url_id(SITE + "a")})
    forget_pages(db, config, [SITE + "a"])
    assert marks(db) == {"longer": "bb"}
    arrive(db, config, *copies("new"))
    assert marks(db) == {"longer": "bb", "new": "bb"}


def test_a_duplicate_takes_the_place_of_a_kept_page_that_changes(db, config):
    arrive(db, config, *copies("a", "b", "c"))
    arrive(db, config, page("a", prose("rewritten", 400)))
    assert marks(db) == {"c": "b"}


def test_a_duplicate_takes_the_place_of_a_kept_page_that_turns_noindex(db, config):
    arrive(db, config, *copies("a", "b", "c"))
    arrive(db, config, page("a", ARTICLE, excluded="noindex"))
    assert marks(db) == {"c": "b"}


def test_a_kept_page_with_a_new_timestamp_keeps_its_duplicates(db, config):
    arrive(db, config, *copies("a", "b", "c"))
    arrive(db, config, page("a", f"{ARTICLE} updated on Tuesday"))
    assert marks(db) == {"b": "a", "c": "a"}


def test_a_duplicate_that_changes_is_one_no_more(db, config):
    arrive(db, config, *copies("a", "b"))
    arrive(db, config, page("b", prose("rewritten", 400)))
    assert marks(db) == {}


def test_a_copy_is_found_among_many_pages_of_one_template(db, config):
    template = prose("template", 600)
    pages = [page(f"p{at}", f"{template} {prose(at, 60)}") for at in range(300)]
    arrive(db, config, *pages)
    arrive(db, config, page("copy", pages[-1].text), page("near", f"{pages[-2].text} today"))
    assert marks(db) == {"copy": "p299", "near": "p298"}


@pytest.mark.slow
def test_workers_that_mark_at_once_keep_one_page_of_each_text(db, config):
    workers, rounds = 4, 12
    together = threading.Barrier(workers, timeout=120)

    def work(worker):
        own = open_database(config)
        for number in range(rounds):
            texts = random.Random(worker).sample(range(5 * number, 5 * number + 5), 5)
            pages = [page(f"{at}/{worker}", f"{prose(at, 200)} {worker}") for at in texts]
            together.wait()
            arrive(own, config, *pages)

    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, range(workers)))
    recluster_changed(db, config)
    found = marks(db)
    assert len(found) == 5 * rounds * (workers - 1)
    assert not found.keys() & found.values()
    assert all(kept == f"{copy.split('/')[0]}/0" for copy, kept in found.items())
