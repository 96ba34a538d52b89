"""Trains the block classifier on WCXB's development split, and writes its weights.

    pip install '.[training]'
    python -m scripts.train_main_text wcxb-dev.jsonl.xz [--texts held-out.json]

Each line of the file has a page's ``url``, ``html``, ``page_type`` and main ``text``. The run is
seeded and uses one thread. It ends with a five-fold cross-validation by host, whose main texts
--texts saves.
"""

from __future__ import annotations

import argparse
import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from benchmarks.labelled import Row, read_rows, word_f1, words
from webmine.parse.blocks import Blocks
from webmine.parse.html import open_html
from webmine.parse.maintext import MainText, choose
from webmine.parse.maintext.features import Floats, Layout
from webmine.parse.maintext.model import WEIGHTS, Network, predict
from webmine.parse.maintext.outline import Outline
from webmine.parse.names import hints_of

FOLDS = 5
SHINGLE = 4
HIDDEN = (64, 16)
SAMPLES = 150_000
EPOCHS = 10
PENALTY = 0.15
DROPOUT = 0.15
HTML5_TAG = re.compile("<(?:article|aside|footer|header|main|nav|section)")


@dataclass
class Example:
    """A labelled page."""

    row: Row
    kind: str
    host: str
    layout: Layout
    labels: Floats
    weights: Floats

    @cached_property
    def features(self) -> Floats:
        return self.layout.features()

    @property
    def fold(self) -> int:
        return zlib.crc32(self.host.encode()) % FOLDS


def examples_of(row: Row) -> list[Example]:
    """Return a page as it is, and as two pages of kinds that the set has few of."""
    url = row["url"] or ""
    page = open_html(row["html"], url=url)
    if not page.blocks.texts:
        return []
    host = (urlsplit(url).hostname or row["id"]).removeprefix("www.")
    blocks, headline = page.blocks, page.metadata.headline
    blocks.nodes, blocks.links, blocks.head, blocks.labelled = [], [], [], []
    blocks.scripts = [None] * len(blocks.scripts)
    texts = [words(text) for text in blocks.texts]
    labels, sizes = label(texts, row["text"]), np.array(list(map(len, texts)))
    # A page whose text is not in its markup would teach that its content is boilerplate.
    trust = 1.0 if np.dot(sizes, labels) > 0.5 * len(words(row["text"])) else 0.01

    def example(kind: str, blocks: Blocks, kept: np.ndarray, share: float) -> Example:
        block = None if headline.block is None else int(kept[: headline.block].sum())
        layout = Layout(Outline(blocks, headline._replace(block=block)), page.metadata)
        weights = np.minimum(sizes[kept], 60) + 3.0
        weights *= trust * share / (np.dot(weights, labels[kept] + 0.2) + 100)
        return Example(row, kind, host, layout, labels[kept], weights)

    everything = np.ones(len(labels), bool)
    found = [example("original", blocks, everything, 1 if row["page_type"] == "article" else 1.7)]
    random = np.random.default_rng(zlib.crc32(row["id"].encode()))
    if row["page_type"] == "article" and trust == 1:
        read = np.cumsum(sizes * labels) - sizes * labels
        kept = (labels == 0) | (read < random.integers(40, 400))
        kept[headline.block or 0] = True
        short = with_blocks(blocks, kept)
        found.append(example("short", short, kept, 0.6))
        found.append(example("unnamed", without_names(short), kept, 0.3))
    return found


def with_blocks(blocks: Blocks, kept: np.ndarray) -> Blocks:
    """Return a page that has only the *kept* blocks."""
    before = np.append(0, kept.cumsum())
    starts, ends = before[blocks.starts], before[blocks.ends]
    stays = ends > starts
    numbers = stays.cumsum() - 1
    counts = np.reshape(blocks.counts, (len(kept), -1))[kept]
    counts[:, 0] = numbers[counts[:, 0]]
    return replace(
        blocks,
        texts=list(compress(blocks.texts, kept)),
        counts=counts.ravel().tolist(),
        names=list(compress(blocks.names, stays)),
        hints=list(compress(blocks.hints, stays)),
        parents=numbers[blocks.parents][stays].tolist(),
        starts=starts[stays].tolist(),
        ends=ends[stays].tolist(),
    )


def without_names(blocks: Blocks) -> Blocks:
    """Return a page as if it were older than HTML5, with names in an unknown language."""
    names = [
        f"{HTML5_TAG.sub('<div', tag)} {zlib.crc32(rest.encode())}"
        for tag, _, rest in (name.partition(" ") for name in blocks.names)
    ]
    return replace(blocks, names=names, hints=list(map(hints_of, names)))


def label(blocks: list[list[str]], truth: str) -> Floats:
    """Say of each block whether the labelled text has it, by shingles that run across blocks."""
    wanted, stream = words(truth), [word for block in blocks for word in block]
    shingles = {tuple(wanted[at : at + SHINGLE]) for at in range(len(wanted))}
    covered = np.zeros(len(stream) + 1)
    for at in range(len(stream)):
        if tuple(stream[at : at + SHINGLE]) in shingles:
            covered[at : at + SHINGLE] = 1
    lines = {tuple(words(line)) for line in truth.splitlines()}
    ends = np.cumsum([len(block) for block in blocks])
    labels = np.array(
        [
            bool(block) and (tuple(block) in lines or covered[end - len(block) : end].mean() > 0.6)
            for block, end in zip(blocks, ends, strict=True)
        ],
        np.float32,
    )
    # Of a block that the page repeats, as in a table of contents, those amid main text count.
    sizes = np.minimum([len(block) for block in blocks], 50)
    support = np.convolve(labels * sizes, [1, 2, 0, 4, 2][::-1])[2:-2]
    places = defaultdict(list)
    for at in np.flatnonzero(labels):
        places[" ".join(blocks[at])].append(at)
    joined = f" {'  '.join(wanted)} "
    for text, ats in places.items():
        if len(ats) > 1:
            allowed = max(joined.count(f" {text.replace(' ', '  ')} "), 1)
            labels[sorted(ats, key=lambda at: -support[at])[allowed:]] = 0
    return labels


def fit(examples: list[Example]) -> Network:
    """Train with inputs dropped at random, and average the weights of the later epochs."""
    matrix = np.concatenate([each.features.T for each in examples])
    labels = np.concatenate([each.labels for each in examples])
    shares = np.concatenate([each.weights for each in examples])
    mean, scale = matrix.mean(0), matrix.std(0) + 0.1
    network = MLPClassifier(HIDDEN, alpha=PENALTY, batch_size=512, random_state=0)
    random, history = np.random.default_rng(0), []
    for _ in range(EPOCHS):
        drawn = random.choice(len(shares), SAMPLES, p=shares / shares.sum())
        inputs = (matrix[drawn] - mean) / scale
        inputs *= (random.random(inputs.shape, np.float32) > DROPOUT) / np.float32(1 - DROPOUT)
        network.partial_fit(inputs, labels[drawn], classes=[0, 1])
        pairs = zip(network.coefs_, network.intercepts_, strict=True)
        history.append([np.column_stack([weights.T, bias]) for weights, bias in pairs])
    layers = [np.mean(each, 0) for each in zip(*history[EPOCHS // 2 :], strict=True)]
    layers[0][:, :-1] /= scale
    layers[0][:, -1] -= layers[0][:, :-1] @ mean
    return [layer.astype(np.float32) for layer in layers]


def held_out_scores(examples: list[Example]) -> list[Floats]:
    networks = [fit([each for each in examples if each.fold != fold]) for fold in range(FOLDS)]
    return [predict(networks[each.fold], each.features) for each in examples]


def text_by(scores: Floats, row: Row) -> str:
    """The page is read again: the rules need its tree, which an example has let go."""
    _, blocks, metadata, *_ = open_html(row["html"], url=row["url"] or "")
    return MainText(blocks, choose(Outline(blocks, metadata.headline), metadata, scores)).text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", type=Path, metavar="wcxb-dev.jsonl.xz")
    parser.add_argument("--texts", type=Path, metavar="FILE", help="save the held-out main texts")
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="default: into the package")
    options = parser.parse_args()

    rows = read_rows(options.pages)
    examples = [each for row in rows for each in examples_of(row)]
    np.savez_compressed(options.output, *fit(examples))

    texts = {
        each.row["id"]: text_by(own, each.row)
        for each, own in zip(examples, held_out_scores(examples), strict=True)
        if each.kind == "original"
    }
    f1 = np.mean([word_f1(texts.get(row["id"], ""), row["text"]) for row in rows])
    print(f"Wrote {options.output}. F1 on held-out hosts: {f1:.3f}, over {len(rows):,} pages.")
    if options.texts:
        options.texts.write_text(json.dumps(texts))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
