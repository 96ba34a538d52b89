"""Keeps crawled text from acting on a terminal."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from webmine.utils.text import encodable, json_escape

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace escape sequences' lead-ins, other controls and direction overrides."""
    return _CONTROLS.sub("\ufffd", text)


def printable_json(text: str) -> str:
    """Escape those characters in JSON, so that its values stay whole."""
    return _CONTROLS.sub(json_escape, encodable(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def live_line() -> Iterator[Callable[[str], None]]:
    """Yield a function that rewrites one line of the terminal. Other output scrolls above it."""
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    with Live(spinner, console=Console(stderr=True), transient=True, auto_refresh=False) as live:

        def show(text: str) -> None:
            spinner.update(text=Text(text, no_wrap=True, overflow="ellipsis"))
            live.refresh()

        yield show
