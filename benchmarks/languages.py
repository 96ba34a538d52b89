"""Accuracy and speed of both language models, beside `langdetect.detect`.

    python -m benchmarks.languages SENTENCES.jsonl [--size N] [--pages N]

Each line of the file is {"lang": CODE, "text": SENTENCE}. Times are CPU time.
"""

from __future__ import annotations

import argparse
import json
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import langdetect

from benchmarks.texts import corpus_pages
from webmine.cli.output import print_table
from webmine.language import LanguageModel, language_code, language_model
from webmine.language.letters import LetterModel

Labeller = Callable[[str], str]


def reference(text: str) -> str:
    try:
        return language_code(langdetect.detect(text))
    except langdetect.LangDetectException:
        return "und"


def labeller(model: LanguageModel) -> Labeller:
    return lambda text: model.identify(text).language


def run(label: Labeller, texts: Sequence[str]) -> tuple[list[str], float]:
    label("Load the tables before the clock starts.")
    start = time.process_time()
    labels = [label(text) for text in texts]
    return labels, round(1000 * (time.process_time() - start) / len(texts), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--size", type=int, help="sentences to draw (default: all)")
    parser.add_argument("--pages", type=int, default=500, help="real pages to time")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.sentences.read_bytes().splitlines()]
    rows = random.Random(0).sample(rows, min(arguments.size or len(rows), len(rows)))
    three = [row for row in rows if row["lang"] in language_model("letters").languages]
    pages = [page.text for page in corpus_pages(arguments.pages)]
    langdetect.DetectorFactory.seed = 0
    table = []
    for name, label, sentences in (
        ("langdetect.detect", reference, rows),
        ("profiles", labeller(language_model("profiles")), rows),
        ("letters", labeller(language_model("letters")), three),
        ("letters, pairs only", labeller(LetterModel("pairs")), three),
        ("letters, single letters only", labeller(LetterModel("letters")), three),
    ):
        labels, each = run(label, [row["text"] for row in sentences])
        right = sum(found == row["lang"] for found, row in zip(labels, sentences, strict=True))
        percent = round(100 * right / len(sentences), 2)
        table.append((name, len(sentences), percent, each, run(label, pages)[1]))
    print_table(("model", "sentences", "% right", "ms a sentence", "ms a page"), table)


if __name__ == "__main__":
    main()
