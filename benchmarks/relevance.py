"""Judged collections through webmine, beside tantivy's BM25 and Meilisearch as it comes.

python -m benchmarks.relevance FOLDER...

Each folder holds docs.jsonl (id, title, text), queries.jsonl (id, text) and qrels.tsv (query_id,
doc_id, relevance). Every engine gets the same titles and texts, and no links.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

import meilisearch
import tantivy

from benchmarks.measure import scratch_home
from webmine import servers
from webmine.cli.output import print_table
from webmine.config import Config
from webmine.models import Page
from webmine.search import Searcher, index_crawl
from webmine.search.results import Rank
from webmine.store.database import open_database
from webmine.store.pages import PageWrite, save_pages

Engine = Callable[[str], list[str]]
"""Returns the ids of a question's ten best documents."""

_RANKS: tuple[Rank, ...] = ("combined", "text", "proximity")


class Collection:
    def __init__(self, folder: Path) -> None:
        self.name = folder.resolve().name
        self.documents = _json_lines(folder / "docs.jsonl")
        self.grades: dict[str, dict[str, int]] = {}
        with (folder / "qrels.tsv").open() as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if grade := int(row["relevance"]):
                    self.grades.setdefault(row["query_id"], {})[row["doc_id"]] = grade
        questions = _json_lines(folder / "queries.jsonl")
        self.questions = {each["id"]: each["text"] for each in questions}

    def ndcg(self, engine: Engine) -> float:
        return fmean(
            _gain([grades.get(found, 0) for found in engine(self.questions[question])])
            / _gain(sorted(grades.values(), reverse=True))
            for question, grades in self.grades.items()
        )


def _json_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def _gain(grades: list[int]) -> float:
    return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))


def index_in_webmine(config: Config, collection: Collection) -> Searcher:
    db = open_database(config, collection.name, create=True)
    now = datetime.now(UTC)
    pages = (
        Page(f"http://x.example/d{each['id']}", now, each["title"], each["text"], language="en")
        for each in collection.documents
    )
    save_pages(db, [PageWrite(page) for page in pages])
    index_crawl(db, config)
    return Searcher(config, [db.name])


def webmine_engine(searcher: Searcher, rank: Rank) -> Engine:
    def search(question: str) -> list[str]:
        hits = searcher.search(question, match="any", rank=rank).hits
        return [hit.url.rpartition("/d")[2] for hit in hits]

    return search


def tantivy_engine(collection: Collection) -> Engine:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("id", stored=True)
    schema.add_text_field("text", tokenizer_name="en_stem")
    index = tantivy.Index(schema.build())
    writer = index.writer(num_threads=1)
    for each in collection.documents:
        writer.add_document(tantivy.Document(id=each["id"], text=f"{each['title']} {each['text']}"))
    writer.commit()
    index.reload()
    searcher = index.searcher()

    def search(question: str) -> list[str]:
        query = index.parse_query(" ".join(re.findall(r"\w+", question.lower())), ["text"])
        return [searcher.doc(address)["id"][0] for _, address in searcher.search(query, 10).hits]

    return search


def meilisearch_engine(config: Config, collection: Collection) -> Engine:
    client = meilisearch.Client(*servers.meili_servers(config)[0])
    index = client.index(collection.name)
    wanted = [{key: each[key] for key in ("id", "title", "text")} for each in collection.documents]
    client.wait_for_task(index.add_documents(wanted, "id").task_uid, timeout_in_ms=600_000)
    return lambda question: [hit["id"] for hit in index.search(question, {"limit": 10})["hits"]]


def engines(config: Config, collection: Collection) -> Iterator[tuple[str, Engine]]:
    searcher = index_in_webmine(config, collection)
    for rank in _RANKS:
        yield f"webmine --match any --rank {rank}", webmine_engine(searcher, rank)
    thorough = Searcher(config.replace(WEBMINE_SEARCH_CANDIDATES=10**9), [collection.name])
    yield "combined, with every match scored", webmine_engine(thorough, "combined")
    yield "tantivy, BM25 with stemming", tantivy_engine(collection)
    yield "Meilisearch as it comes", meilisearch_engine(config, collection)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure nDCG@10 on judged collections.")
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    collections = [Collection(folder) for folder in parser.parse_args().folders]
    rows: dict[str, list[str]] = {}
    with scratch_home() as config:
        for collection in collections:
            for name, engine in engines(config, collection):
                rows.setdefault(name, []).append(f"{collection.ndcg(engine):.3f}")
    headers = ["nDCG@10", *(collection.name for collection in collections)]
    print_table(headers, ([name, *values] for name, values in rows.items()))


if __name__ == "__main__":
    main()
