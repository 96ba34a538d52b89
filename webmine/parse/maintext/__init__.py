"""Chooses the blocks of a page that are its main text."""

from __future__ import annotations

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webmine.config import Config
from webmine.errors import UsageError
from webmine.parse.blocks import Blocks
from webmine.parse.headline import Headline
from webmine.parse.maintext import additions, archives, facts, markup, removals
from webmine.parse.maintext.features import Floats, Layout
from webmine.parse.maintext.model import predict, shipped_network
from webmine.parse.maintext.outline import Mask, Outline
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
    kept: Mask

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
        only, keep, drop = (root.css(selector) if selector else [] for selector in selectors)
        if only or keep or drop:
            return _selected(root, blocks, metadata, only, keep, drop)
    kept = choose(Outline(blocks, metadata.headline), metadata) if blocks.texts else []
    return MainText(blocks, kept)


def choose(page: Outline, metadata: Metadata, scores: Floats | None = None) -> Mask:
    """Say of each block whether it is main text. *scores* stand in for the shipped model's."""
    if metadata.is_manual:
        kept = markup.by_markup(page, is_manual=True)
    elif (
        metadata.is_converted
        or len(page.lengths) > MAX_CLASSIFIED_BLOCKS
        or markup.leaves_no_doubt(page.blocks)
    ):
        kept = markup.by_markup(page)
        additions.add_header_text(page, kept)
        additions.add_table_rows(page, kept)
    else:
        layout = Layout(page, metadata)
        scores = predict(shipped_network(), layout.features()) if scores is None else scores
        kept = by_scores(layout, scores).tolist()
        if markup.is_next_to_nothing(page, kept):
            kept = markup.union(kept, markup.by_markup(page))
        kept = markup.with_post(page, kept)
        additions.add_item_titles(page, kept)
        additions.add_lead(page, kept, metadata.description)
        additions.add_written_text(page, kept)
        additions.add_thread(page, kept)
        additions.add_notes_and_tabs(page, kept)
        additions.add_closing_boxes(page, kept)
        facts.add_facts(page, kept)
        additions.add_table_rows(page, kept)
        removals.drop_site_footer(page, kept)
        removals.drop_sidebars(page, kept)
    kept = markup.with_all_prose(page, kept)
    additions.add_section_buttons(page, kept)
    additions.add_sources(page, kept, metadata.url_facts)
    if metadata.url_facts.is_archive:
        archives.keep_listed_posts(page, kept)
    archives.drop_other_mails(page, kept)
    removals.drop_other_posts(page, kept, metadata)
    removals.drop_options(page, kept)
    removals.drop_script_warnings(page, kept)
    removals.drop_hidden_data(page, kept)
    removals.drop_hidden_copies(page, kept)
    removals.drop_other_products(page, kept)
    if not any(kept):
        return [True] * len(kept)
    if page.shows_headline:
        kept[page.headline or 0] = True
    return kept


def _selected(
    root: LexborNode,
    whole: Blocks,
    metadata: Metadata,
    only: list[LexborNode],
    keep: list[LexborNode],
    drop: list[LexborNode],
) -> MainText:
    for node in drop:
        if node.mem_id == root.mem_id:
            return MainText(Blocks(), [])
        node.decompose(recursive=False)
    only_ids, keep_ids = set(map(_set_apart, only)), set(map(_set_apart, keep))
    blocks = read_blocks(root)
    if not blocks.texts:
        return MainText(blocks, [])
    headline, at = metadata.headline
    page = Outline(blocks, Headline(headline, None if at is None else _moved(at, whole, blocks)))
    kept = _within(page, only_ids)
    kept = kept if any(kept) else choose(page, metadata)
    return MainText(blocks, markup.union(kept, _within(page, keep_ids)))


def _moved(block: int, before: Blocks, after: Blocks) -> int | None:
    """Find a block again by its element. A menu or a breadcrumb may have the same text."""
    wanted, text = before.nodes[before.elements[block]].mem_id, before.texts[block]
    for node, start, end in zip(after.nodes, after.starts, after.ends, strict=True):
        if node.mem_id == wanted:
            return next((at for at in range(start, end) if after.texts[at] == text), start)
    return None


def _set_apart(node: LexborNode) -> int:
    """Give a node blocks of its own, even if it is inline. Return the id of their element."""
    if node.tag == "html":
        return node.mem_id
    wrapper = node.parser.create_node("article")
    node.insert_before(wrapper, move=True)
    wrapper.insert_child(node, move=True)
    return wrapper.mem_id


def _within(page: Outline, ids: Collection[int]) -> Mask:
    return page.within(at for at, node in enumerate(page.blocks.nodes) if node.mem_id in ids)
