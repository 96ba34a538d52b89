"""The architecture and storage pages name what the code has."""

import ast
import pkgutil
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "webmine"
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text()


def test_the_architecture_names_real_classes_functions_and_files():
    source = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    own_code = ARCHITECTURE.partition("## Dependencies")[0]
    names = set(re.findall(r"`([A-Z][a-z]\w+|[a-z]+_\w+)[`.]", own_code))
    assert len(names) > 40
    assert names - set(re.findall(r"\b(?:class|def) (\w+)", source)) == set()
    files = re.findall(r"`([\w/]+\.py)`", ARCHITECTURE)
    assert [file for file in files if not (PACKAGE / file).exists()] == []


def test_the_architecture_lists_every_package():
    table = ARCHITECTURE.partition("## Packages")[2].partition("## Dependencies")[0]
    listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (.*?) \|", table, re.M)))
    modules = [each.name for each in pkgutil.iter_modules([PACKAGE]) if each.name != "__main__"]
    assert sorted(listed) == sorted(modules)


def collections_in(path):
    """Yield each NAME of ``database[NAME]``, where it is a string or a constant."""
    source = path.read_text()
    constants = dict(re.findall(r'^(\w+) = "(\w+)"$', source, re.M))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("database"):
            if isinstance(node.slice, ast.Constant):
                yield node.slice.value
            elif name := constants.get(ast.unparse(node.slice)):
                yield name


def test_storage_lists_every_collection_and_no_other():
    cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "storage.md").read_text(), re.M)
    used = {name for path in (PACKAGE / "store").glob("*.py") for name in collections_in(path)}
    assert set(re.findall(r"`(\w+)`", "".join(cells))) == used
