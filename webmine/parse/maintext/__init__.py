"""Chooses the blocks of a page that are its main text."""

from __future__ import annotations

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

import numpy as np
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webmine.config import Config
from webmine.errors import UsageError
from webmine.parse.blocks import Blocks
from webmine.parse.headline import Headline
from webmine.parse.maintext import markup
from webmine.parse.maintext.features import Flags, Floats, Layout
from webmine.parse.maintext.model import predict, shipped_network
from webmine.parse.maintext.scores import by_scores
from webmine.parse.metadata import Metadata
from webmine.parse.names import HINTS
from webmine.parse.walk import read_blocks

# The classifier needs about 2 kB a block. Longer pages are judged by their markup.
MAX_CLASSIFIED_BLOCKS = 20_000


class Selectors(NamedTuple):
    """A user's CSS selectors, which overrule the classifier. ``drop`` wins over the others."""

    only: str = ""
    keep: str = ""
    drop: str = ""

    @classmethod
    def of(cls, config: Config) -> Selectors:
        """Read the settings, or raise ``UsageError``."""
        settings = [f"WEBMINE_TEXT_{name.upper()}" for name in cls._fields]
        for setting in filter(config.__getitem__, settings):
            try:
                LexborHTMLParser("").css(config[setting])
            except SelectolaxError:
                raise UsageError(
                    f"{setting} is {config[setting]!r}, which is no CSS selector: "
                    "give one such as 'article .body, #notes'."
                ) from None
        return cls(*map(config.__getitem__, settings))


NO_SELECTORS = Selectors()


class MainText(NamedTuple):
    """A page's blocks, and which of them are its main text."""

    blocks: Blocks
    kept: list[bool]

    @property
    def text(self) -> str:
        return "\n".join(compress(self.blocks.texts, self.kept))

    @property
    def headings(self) -> list[str]:
        blocks = self.blocks
        return [
            blocks.texts[block]
            for element in blocks.with_hints(HINTS["heading"])
            for block in blocks.heading_blocks(element)
            if self.kept[block]
        ]


def main_text(
    root: LexborNode, blocks: Blocks, metadata: Metadata, selectors: Selectors = NO_SELECTORS
) -> MainText:
    """Choose the main text. With *selectors*, this takes the dropped nodes out of the tree."""
    if selectors != NO_SELECTORS:
        return _selected(root, metadata, selectors)
    return MainText(blocks, choose(layout_of(blocks, metadata)).tolist() if blocks.texts else [])


def layout_of(blocks: Blocks, metadata: Metadata) -> Layout:
    return Layout(blocks, metadata.headline, metadata)


def choose(layout: Layout, scores: Floats | None = None) -> Flags:
    """Say of each block whether it is main text. *scores* stand in for the shipped model's."""
    if len(layout.lengths) > MAX_CLASSIFIED_BLOCKS or markup.leaves_no_doubt(layout):
        kept = markup.by_markup(layout)
    else:
        scores = predict(shipped_network(), layout.features()) if scores is None else scores
        kept = by_scores(layout, scores)
        if markup.is_next_to_nothing(layout, kept):
            kept |= markup.by_markup(layout)
    kept = markup.with_all_prose(layout, kept)
    if not kept.any():
        return ~kept
    if layout.shows_headline:
        kept[layout.headline] = True
    return kept


def _selected(root: LexborNode, metadata: Metadata, selectors: Selectors) -> MainText:
    only, keep, drop = (root.css(selector) if selector else [] for selector in selectors)
    for node in drop:
        if node.mem_id == root.mem_id:
            return MainText(Blocks(), [])
        node.decompose(recursive=False)
    only_ids, keep_ids = set(map(_set_apart, only)), set(map(_set_apart, keep))
    blocks = read_blocks(root)
    if not blocks.texts:
        return MainText(blocks, [])
    headline = metadata.headline.text
    shown = blocks.texts.index(headline) if headline in blocks.texts else None
    layout = Layout(blocks, Headline(headline, shown), metadata)
    kept = _within(layout, only_ids)
    kept = kept if kept.any() else choose(layout)
    return MainText(blocks, (kept | _within(layout, keep_ids)).tolist())


def _set_apart(node: LexborNode) -> int:
    """Give a node blocks of its own, even if it is inline. Return the id of their element."""
    if node.tag == "html":
        return node.mem_id
    wrapper = node.parser.create_node("article")
    node.insert_before(wrapper, move=True)
    wrapper.insert_child(node, move=True)
    return wrapper.mem_id


def _within(layout: Layout, ids: Collection[int]) -> Flags:
    return layout.within(np.array([node.mem_id in ids for node in layout.blocks.nodes]))
