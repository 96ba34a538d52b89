"""Derive the tables of the `letters` language model from Debian's fortune files.

    apt-get download fortunes fortunes-de fortunes-es
    python scripts/derive_letter_tables.py fortunes*.deb

The packages hold sayings, quotations and jokes: everyday prose, with no subject of its own.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from itertools import pairwise
from pathlib import Path

from webmine.language import letters

PACKAGES = {"fortunes-de": "de", "fortunes": "en", "fortunes-es": "es"}
ALPHABET = set("abcdefghijklmnopqrstuvwxyzäöüßáéíñóú")
# Lines that name the author repeat a few names thousands of times.
ATTRIBUTION = re.compile(r"^\s*--.*$", re.MULTILINE)


def field(package: Path, name: str) -> str:
    return subprocess.check_output(["dpkg-deb", "--field", package, name], text=True).strip()


def read_package(package: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        texts = [
            path.read_text("utf-8", "replace")
            for path in sorted(Path(folder, "usr/share/games/fortunes").rglob("*"))
            if path.is_file() and not path.is_symlink()
            if path.suffix != ".dat" and "off" not in path.parts
        ]
    return ATTRIBUTION.sub("", unicodedata.normalize("NFC", "\n".join(texts)))


def per_million(text: str) -> dict[str, int]:
    single: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for word, count in Counter(re.findall(r"[^\W\d_]+", text.lower())).items():
        if ALPHABET.issuperset(word):
            for letter in word:
                single[letter] += count
            for pair in pairwise(letters.WORD_EDGE + word + letters.WORD_EDGE):
                pairs["".join(pair)] += count
    return {
        gram: round(1e6 * count / total)
        for counts, total in ((single, single.total()), (pairs, pairs.total()))
        for gram, count in counts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("packages", nargs=len(PACKAGES), type=Path, metavar="DEB")
    files = {field(path, "Package"): path for path in parser.parse_args().packages}
    if files.keys() != PACKAGES.keys():
        parser.error(f"give the packages {', '.join(PACKAGES)}")
    tables = [per_million(read_package(files[name])) for name in PACKAGES]
    grams = {gram for table in tables for gram in table if table[gram]}
    sources = ", ".join(f"{name} {field(files[name], 'Version')}" for name in PACKAGES)
    lines = [
        f"# Occurrences in a million letters, or pairs. {letters.WORD_EDGE} is the edge of a word.",
        f"# Made by scripts/derive_letter_tables.py from Debian's {sources}.",
        "\t".join(("gram", *PACKAGES.values())),
        *(
            "\t".join((gram, *(str(table.get(gram, 0)) for table in tables)))
            for gram in sorted(grams, key=lambda gram: (len(gram), gram))
        ),
    ]
    output = Path(letters.__file__).with_name(letters.TABLE_FILE)
    output.write_text("\n".join(lines) + "\n", "utf-8")
    print(f"Wrote {len(grams)} letters and pairs to {output}")


if __name__ == "__main__":
    main()
