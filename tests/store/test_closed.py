"""Only store/ knows MongoDB's query language, documents and collections."""

import ast
import re
from pathlib import Path

import pytest
from pymongo import MongoClient

import webmine
from webmine.store.database import CrawlDb

PACKAGE = Path(webmine.__file__).parent
PRIVATE = {"note", "set_note", *vars(CrawlDb(MongoClient(connect=False)["webmine_x"]))} - {"name"}
MONGO_WORD = re.compile(r"_id|\$\$?[a-zA-Z]\w+")
CRAWL_DB = re.compile(r"(.*[._])?(db|dbs\[.*\])|open_database\(.*\)")


def leaks(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if MONGO_WORD.fullmatch(text):
                yield node.lineno, text
            case ast.Attribute(owner, name) if name in PRIVATE:
                if CRAWL_DB.fullmatch(ast.unparse(owner)):
                    yield node.lineno, name


@pytest.mark.parametrize(
    "source", ['{"$in": ids}', 'page["_id"]', "db.urls", "self._db.note(key)", "crawl.db.database"]
)
def test_a_leak_is_found(source):
    assert list(leaks(source))


def test_nothing_outside_the_store_uses_its_operators_documents_or_collections():
    found = [
        f"{name}:{line}: {word}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if (name := path.relative_to(PACKAGE)).parts[0] != "store"
        for line, word in leaks(path.read_text("utf-8"))
        # The search index's entries are still plain documents.
        if (name.parts[0], word) != ("search", "_id")
    ]
    assert not found, "\n".join(found)
