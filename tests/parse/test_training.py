"""The script that trains the block classifier, on made-up pages."""

import json
import lzma
import random
import sys

import numpy as np
import pytest

from webmine.parse.html import open_html
from webmine.parse.maintext.features import Layout
from webmine.parse.maintext.model import predict, shipped_network
from webmine.parse.maintext.outline import Outline


def labelled_page(number, wanted):
    """Return a page with prose and a list of links, of which one is labelled as its main text."""
    chance = random.Random(number)

    def words(count):
        return " ".join("".join(chance.choices("aeioubdklmnrst", k=6)) for _ in range(count))

    parts = {"prose": [f"{words(30)}." for _ in range(5)], "links": [words(5) for _ in range(8)]}
    links = "".join(f"<li><a href=/{at}>{each}</a>" for at, each in enumerate(parts["links"]))
    prose = "".join(f"<p>{each}" for each in parts["prose"])
    return {
        "id": str(number),
        "url": f"http://site{number}.example/",
        "page_type": "article",
        "html": f"<title>{words(3)}</title><nav><ul>{links}</ul></nav><article>{prose}</article>",
        "text": "\n".join(parts[wanted]),
    }


@pytest.mark.slow
@pytest.mark.parametrize("wanted", ["prose", "links"])
def test_the_weights_fit_the_package_and_follow_the_labels(tmp_path, monkeypatch, wanted):
    from scripts import train_main_text

    pages, weights, texts = (tmp_path / name for name in ("pages.xz", "weights.npz", "texts.json"))
    with lzma.open(pages, "wt") as file:
        file.writelines(f"{json.dumps(labelled_page(number, wanted))}\n" for number in range(20))
    monkeypatch.setattr(train_main_text, "SAMPLES", 4000)
    monkeypatch.setattr(sys, "argv", ["", str(pages), f"--output={weights}", f"--texts={texts}"])
    train_main_text.main()

    network = list(np.load(weights).values())
    assert [each.shape for each in network] == [each.shape for each in shipped_network()]
    unseen = labelled_page(99, wanted)
    _, blocks, metadata, *_ = open_html(unseen["html"])
    scores = predict(network, Layout(Outline(blocks, metadata.headline), metadata).features())
    chosen = [text for text, score in zip(blocks.texts, scores, strict=True) if score > 0.5]
    assert "\n".join(chosen) == unseen["text"]
    assert set(json.loads(texts.read_text())) == set(map(str, range(20)))
