"""Search by meaning, with the real model."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest
import requests
from selectolax.lexbor import LexborHTMLParser

from tests.search.test_matching import ODD_QUERIES
from tests.support.documents import pdf_of_pages
from tests.support.indexes import indexed, names, page
from tests.support.pages import store_pages
from tests.support.site import Reply
from webmine import open_crawl
from webmine.config import Config
from webmine.errors import WebmineError
from webmine.search import Searcher, index_crawl
from webmine.search.semantic import model as models
from webmine.steps import editing
from webmine.store.pages import remove_pages
from webmine.store.vectors import vector_state
from webmine.urls.normalize import url_id
from webmine.web import create_app


def about(name, title, text, **values):
    return page(name, text, title=title, **values)


DOCTOR = about("doctor", "Health centre", "A nurse and two physicians see patients each morning.")
BIKES = about("bikes", "Cycling", "Lock your bicycle to the racks. Helmets are lent at the gate.")
PAGES = [
    DOCTOR,
    BIKES,
    about("town.example/clinic", "Town clinic", "Our physicians treat patients on Sundays too."),
    about("copy", "Health centre", DOCTOR.text, duplicate_of=DOCTOR.url),
    about("secret", "Physicians", "A list of physicians and surgeons.", excluded="noindex"),
    about("shy", "Swimming pool", "Lanes open at six.", meta={"robots": "nosnippet"}),
    about("books", "Library", "Borrow ten books at a time. No paper is sold here."),
    about("printing", "Printers", "The printers take paper, and toner is at the desk."),
    *(
        about(f"fees-{y}", f"Fees {y}", "What a year costs.", date=datetime(y, 1, 1, tzinfo=UTC))
        for y in (2019, 2026, 2022)
    ),
]


@pytest.fixture(scope="module")
def site(model):
    with indexed(PAGES, WEBMINE_SEMANTIC=True) as config:
        yield Config.load({"WEBMINE_CRAWL": config["WEBMINE_CRAWL"]})


@pytest.fixture
def embed(db, config, model):
    return lambda **settings: index_crawl(db, config.replace(MEILI=False, **settings)).vectors


def hybrid(config, query, **options):
    return Searcher(config).search(query, rank="hybrid", **{"per_host": 0} | options)


@pytest.mark.parametrize("match", ["all", "any", "auto"])
def test_meaning_finds_pages_without_the_word(site, match):
    assert not Searcher(site).search("medical appointment", match).hits
    results = hybrid(site, "medical appointment", match=match)
    assert set(names(results)) == {"doctor", "town.example/clinic"}
    assert results.total == sum(each.count for each in results.facets["site"]) == 2


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("medical -sundays", ["doctor"]),
        ("medical site:town.example", ["town.example/clinic"]),
        ('medical "each morning"', ["doctor"]),
        ("medical title:clinic", ["town.example/clinic"]),
        ("medical lang:de", []),
        ('"medical"', []),
        ("medic*", []),
        ("title:medical", []),
        *((query, []) for query in ("", "qzxvk", "medicalqzx wibblorg", "volcano eruption", "?!")),
    ],
)
def test_the_strict_parts_of_a_query_hold_and_nonsense_finds_nothing(site, query, expected):
    assert names(hybrid(site, query)) == expected


def test_slips_are_still_corrected_and_real_words_are_not(site):
    assert hybrid(site, "libary", match="auto").searched == "library"
    assert Searcher(site).search("painters", match="auto").searched == "printers"
    lenient = site.replace(WEBMINE_SEMANTIC_MIN_SIMILARITY=0.01)
    assert hybrid(lenient, "painters", match="auto").searched is None
    assert hybrid(lenient, "libary", match="auto").searched == "library"


@pytest.mark.parametrize("query", ["printerz", "Patientz", "ton* printerz"])
def test_slips_that_the_model_reads_in_long_pieces_are_corrected(site, model, query):
    assert model.knows(query.split()[-1])
    corrected = Searcher(site).search(query, match="auto").searched
    lenient = site.replace(WEBMINE_SEMANTIC_MIN_SIMILARITY=0.01)
    assert hybrid(lenient, query, match="auto").searched == corrected is not None


def test_odd_queries_are_no_error(site):
    searcher = Searcher(site)
    for text in ODD_QUERIES:
        results = searcher.search(text, rank="hybrid", explain=True)
        assert len(results.hits) <= results.total


def test_editors_rules_and_the_order_by_date_hold(db, config, model):
    store_pages(db, PAGES)
    index_crawl(db, config := config.replace(MEILI=False, SEMANTIC=True))
    assert names(hybrid(config, "tuition", sort="date")) == ["fees-2026", "fees-2022", "fees-2019"]
    assert hybrid(config, "libary", match="auto").searched == "library"
    assert names(hybrid(config, "how do I borrow a book", match="auto"))[0] == "books"
    editing.add_synonyms(db, ["velo, bicycle"])
    assert names(hybrid(config, "velo")) == ["bikes"]
    editing.pin(db, config, "medical", [BIKES.url])
    editing.remove([db], config.replace(SEMANTIC=False), ["http://town.example/*"])
    results = hybrid(config, "medical")
    assert (names(results), results.total) == (["bikes", "doctor"], 2)


def test_the_newest_of_a_series_is_still_first(site):
    assert names(hybrid(site, "fees"))[0] == "fees-2026"


def test_explain_shows_words_and_meaning_and_adds_up(site):
    query = "paper for printing"
    hits = hybrid(site, query, match="any", explain=True).hits
    assert {"word paper", "meaning"} <= {factor.name for factor in hits[0].explanation}
    for hit in hits:
        assert sum(factor.value for factor in hit.explanation) == pytest.approx(hit.score)
        assert Searcher(site).explain(query, hit.url, "any", "hybrid") == hit


def test_meaning_counts_for_less_where_a_page_is_about_the_words(site):
    def weight(query):
        factors = hybrid(site, query, explain=True).hits[0].explanation
        return next(each.parts["weight"] for each in factors if each.name == "meaning")

    assert (weight("health centre"), weight("medical")) == (0.5, 2)


def test_a_near_page_is_scored_though_the_engine_puts_it_last(site):
    few = site.replace(WEBMINE_SEARCH_CANDIDATES=1, WEBMINE_SEMANTIC_WEIGHT=50)
    query = "morning cyclist parking and safety"
    everything = names(hybrid(few, query, match="any"))
    assert everything[0] == "bikes"
    paged = [names(hybrid(few, query, match="any", limit=1, offset=n)) for n in range(9)]
    assert [name for each in paged for name in each] == everything


def test_a_snippet_shows_the_quoted_phrase(db, config, embed):
    text = "Staff\nOur manager hands out each package.\nGames\nA package manager installs chess."
    store_pages(db, [about("guide", "Guide", text, headings=["Staff", "Games"])])
    embed(SEMANTIC=True)
    [hit] = hybrid(config, '"package manager" (staff OR employees OR boss)').hits
    assert "package manager" in hit.snippet
    assert hit.passage_url


def test_nosnippet_holds(site):
    assert [(hit.url, hit.snippet) for hit in hybrid(site, "swim").hits] == [(page("shy").url, "")]


def test_the_search_page_is_hybrid_and_the_api_is_if_asked(site):
    client = create_app(site).test_client()
    html = LexborHTMLParser(client.get("/search?q=medical").text)
    assert len(html.css(".hits li")) == 2
    links = {each.text(): each.attributes["href"] for each in html.css("a")}
    assert "meaning" in client.get(links["Explain"]).text
    assert not LexborHTMLParser(client.get(links["Combined"]).text).css(".hits li")
    assert client.get("/api/search?q=medical").json["total"] == 0
    for each in (client, create_app(site.replace(WEBMINE_SITE_TOOLS=False)).test_client()):
        assert each.get("/api/search?q=medical&rank=hybrid").json["total"] == 2


def test_only_what_changed_is_embedded_and_a_searcher_follows(db, config, embed, webmine):
    text = "Meals\nLunch is served at noon.\nPost\nLetters come at nine."
    guide = about("guide", "Guide", text, headings=["Meals", "Post"])
    store_pages(db, [DOCTOR, BIKES, guide])
    assert embed() is None
    assert embed(SEMANTIC=True).embedded == 4
    assert embed().embedded == 0
    searcher = Searcher(config)
    assert names(searcher.search("medical", rank="hybrid")) == ["doctor"]

    guide.text = text.replace("Letters come at nine", "A dentist fixes teeth")
    store_pages(db, [guide, about("new", "Lunch", "Lunch is soup.")])
    remove_pages(db, {url_id(DOCTOR.url): 0})
    assert "doctor" not in names(searcher.search("medical", rank="hybrid"))
    assert names(searcher.search("lunch", rank="hybrid"))[0] == "new"
    summary = embed()
    assert (summary.embedded, summary.passages) == (2, 4)
    [hit] = searcher.search("toothache", rank="hybrid").hits
    assert (hit.snippet, hit.headings) == ("A dentist fixes teeth.", ["Post"])

    assert embed(SEMANTIC=False) is None
    assert searcher.has_vectors()
    webmine.run("index", "--no-semantic", "-s", "MEILI=false")
    assert embed() is None
    results = searcher.search("toothache", rank="hybrid")
    assert not results.hits
    assert "index --semantic" in results.notes[-1].text


def test_a_changed_page_is_not_found_by_what_it_used_to_say(db, config, embed):
    store_pages(db, [DOCTOR, BIKES])
    embed(SEMANTIC=True)
    store_pages(db, [about("doctor", "Picnic", "Bring a blanket to the lawn.")])
    assert not hybrid(config, "medical").hits
    assert names(hybrid(config, "blanket")) == ["doctor"]


def test_a_crawl_with_higher_cosines_hides_no_hit_of_another(site):
    settings = {"SEMANTIC": True, "SEMANTIC_POOLING": "cls", "SEMANTIC_MIN_SIMILARITY": 0.99}
    with indexed([about("ferry", "Ferry", "Boats leave at noon.")], **settings) as other:
        both = Searcher(site, [site["WEBMINE_CRAWL"], other["WEBMINE_CRAWL"]])
        found = both.search("medical", rank="hybrid", per_host=0)
        assert "doctor" in names(found)
        assert set(names(found)) == set(names(hybrid(site, "medical")))


@pytest.mark.slow
def test_a_run_that_ends_before_the_vectors_leaves_them_to_the_next(webmine, serve, model):
    server = serve({"/": f"<title>Health</title><p>{DOCTOR.text}"})
    webmine.crawl(server.url(), "-s", "SEMANTIC=true")
    assert "1 embedded now" in webmine.run("index", "-s", "MEILI=false").stderr


@pytest.mark.slow
def test_a_mistyped_model_is_not_remembered(webmine, serve):
    server = serve({"/": f"<title>Health</title><p>{DOCTOR.text}"})
    webmine.crawl(server.url(), "-s", "SEMANTIC=true", "-s", "SEMANTIC_MODEL=/no-such-model")
    assert "/no-such-model" in webmine.run("index", "-s", "MEILI=false", expect=1).stderr
    webmine.run("index", "-s", "MEILI=false")


def test_an_interrupted_run_is_continued(db, embed, monkeypatch):
    store_pages(db, [about(n, "Room", f"Room {n} is free.") for n in range(5)])
    passage, calls = models.Model.passage, []

    def interrupted(self, text):
        calls.append(text)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return passage(self, text)

    monkeypatch.setattr(models.Model, "passage", interrupted)
    with pytest.raises(KeyboardInterrupt):
        embed(SEMANTIC=True)
    assert embed().embedded == 2


def test_the_limit_is_stated_and_can_be_raised(db, embed):
    store_pages(db, [DOCTOR, BIKES])
    summary = embed(SEMANTIC=True, SEMANTIC_MAX_PASSAGES=1)
    assert summary.passages == 1
    assert "WEBMINE_SEMANTIC_MAX_PASSAGES" in summary.error
    assert embed(SEMANTIC_MAX_PASSAGES=2).embedded == 1


@pytest.mark.slow
def test_a_folder_with_other_pooling_and_prefixes(db, config, embed, model, tmp_path, caplog):
    from huggingface_hub import hf_hub_download

    store_pages(db, [DOCTOR, BIKES])
    embed(SEMANTIC=True)
    assert "has no tokenizer.json" in embed(SEMANTIC_MODEL=str(tmp_path)).error
    for absent in (str(tmp_path / "absent"), "~nobody-at-all/model"):
        assert "is no folder" in embed(SEMANTIC_MODEL=absent).error
    shutil.copy(hf_hub_download(Config()["WEBMINE_SEMANTIC_MODEL"], "tokenizer.json"), tmp_path)
    (tmp_path / "model.onnx").write_text("<html>")
    assert "cannot embed" in embed(SEMANTIC_MODEL=str(tmp_path)).error
    assert names(hybrid(config, "medical")) == ["doctor"]

    onnx = hf_hub_download(Config()["WEBMINE_SEMANTIC_MODEL"], "onnx/model_quantized.onnx")
    shutil.copy(onnx, tmp_path / "model.onnx")
    assert embed(SEMANTIC_MODEL=str(tmp_path)).embedded == 0
    assert embed(SEMANTIC_POOLING="cls", SEMANTIC_PASSAGE_PREFIX="passage:").embedded == 2
    assert embed().embedded == 0
    assert names(hybrid(config, "medical"))[0] == "doctor"
    copy = str(shutil.copytree(tmp_path, tmp_path / "copy"))
    assert names(hybrid(config.replace(SEMANTIC_MODEL=copy), "medical"))[0] == "doctor"
    assert embed(SEMANTIC_MODEL=copy).embedded == 0
    assert not hybrid(config.replace(SEMANTIC_POOLING="mean"), "medical").hits
    assert "use the settings that made them" in caplog.text

    with (tmp_path / "tokenizer.json").open("a") as another_model:
        another_model.write(" ")
    assert embed(SEMANTIC_MODEL=str(tmp_path)).embedded == 2
    assert names(hybrid(config, "medical")) == ["doctor"]
    assert vector_state(db).settings == {"WEBMINE_SEMANTIC_MODEL": str(tmp_path)}

    prefixed = models.load_model(Config({"SEMANTIC_QUERY_PREFIX": "query:"}))
    assert np.array_equal(prefixed.query("tides"), model.query("query: tides"))


@pytest.mark.slow
def test_crawls_keep_the_vectors_and_hits_lead_to_their_passage(webmine, serve, model):
    guide = """<title>Guide</title><main><h2 id="post">Post</h2><p>Letters come at nine each day.
    <h2 id="health">Health</h2><p>A nurse and two physicians see <a href="/r.pdf">patients</a>."""
    report = pdf_of_pages(["Ferries ran on time all year."], ["Seals and dolphins came back."])
    server = serve(
        {"/": guide, "/r.pdf": Reply(report, headers={"Content-Type": "application/pdf"})}
    )
    webmine.crawl(server.url(), "--max-pages", 1)
    assert "2 embedded now" in webmine.run("index", "--semantic", "-s", "MEILI=false").stderr
    assert server.url("/#health") in webmine.run("search", "doctor", "--rank", "hybrid").stdout
    webmine.run("crawl", server.url(), "--delay", 0, "--max-pages", 9, "-s", "MEILI=false")
    hit = open_crawl(webmine.name).search("marine mammals", rank="hybrid").hits[0]
    assert hit.passage_url == server.url("/r.pdf#page=2")
    assert hit.snippet == "Seals and dolphins came back."
    records = list(map(json.loads, webmine.run("export", "passages").stdout.splitlines()))
    nearest = max(records, key=lambda each: each["vector"] @ model.query("marine mammals"))
    assert nearest["url"] == hit.passage_url


@pytest.mark.parametrize(("status", "said"), [(404, "has no onnx/"), (503, "quantized.onnx of")])
def test_only_a_missing_file_leads_to_the_next(model, monkeypatch, serve, status, said):
    hub = serve(lambda hit: Reply(status=200 if "tokenizer" in hit.path else status))

    def download(_model, name):
        requests.get(hub.url(f"/{name}")).raise_for_status()
        return __file__

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(WebmineError, match=said):
        models.load_model(Config({"SEMANTIC_MODEL": "our/model"}))
    assert ("/model.onnx" in hub.paths) == (status == 404)


def test_without_the_extra_there_is_one_clear_line(db, webmine, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    [line] = webmine.run("index", "--semantic", expect=1).stderr.splitlines()
    assert "webmine[semantic]" in line


def test_nothing_of_it_is_imported_for_others():
    code = "import sys, webmine.web, webmine.search.indexing; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"onnxruntime", "tokenizers", "webmine.search.semantic"}.isdisjoint(imported)
