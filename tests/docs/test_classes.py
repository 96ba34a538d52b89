"""Every public class says what it is, and no class name has two meanings."""

import ast
from collections import Counter
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "webmine"
CLASSES = [
    (path.relative_to(PACKAGE).as_posix(), node)
    for path in sorted(PACKAGE.rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_bytes()))
    if isinstance(node, ast.ClassDef)
]


def test_every_public_class_has_a_docstring():
    assert len(CLASSES) > 100
    missing = [
        f"{file}: {node.name}"
        for file, node in CLASSES
        if not node.name.startswith("_") and not ast.get_docstring(node)
    ]
    assert missing == []


def test_no_class_name_is_defined_twice():
    counts = Counter(node.name for _, node in CLASSES)
    assert sorted((node.name, file) for file, node in CLASSES if counts[node.name] > 1) == []
