"""``webmine language``"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

import click

from webmine.cli.app import app, json_option, setting_option, with_config
from webmine.cli.output import echo, note, print_json
from webmine.config import Config
from webmine.errors import UsageError
from webmine.urls.normalize import without_login
from webmine.utils.files import read_text, replacing

_ANSWERS = re.compile(r"\s*(\d+ [a-z]{2,3}\s*)*")


class _ModelName(click.Choice[str]):
    """A built-in model, or the path of a user's."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value if "." in value or ":" in value else super().convert(value, param, ctx)


@app.command()
@click.argument("inputs", nargs=-1, metavar="FILE|URL|-...")
@setting_option(
    "--model",
    "WEBMINE_LANGUAGE_MODEL",
    type=_ModelName(["profiles", "letters"], case_sensitive=False),
    metavar="NAME",
    help="profiles knows 132 languages; letters German, English and Spanish; module.function is "
    "your own. [default: profiles]",
)
@click.option(
    "--challenge",
    metavar="FILE",
    help="Write one `number language` line for each input to FILE (- prints them). "
    "Given no inputs, read them from FILE, a text, path or URL a line, and print the lines.",
)
@json_option
@with_config
def language(config: Config, inputs: tuple[str, ...], challenge: str | None, as_json: bool) -> None:
    """Print the language of a text, a document or a web page, and the confidence from 0 to 1.

    A page is judged by its main text. `und` means too little evidence. A folder stands for its
    files, in the order of their names.

    \b
    Example:
      echo "Die Bibliothek ist heute geschlossen." | webmine language -
      webmine language --model letters --challenge challenge.txt 1.html 2.html
    """
    from webmine.cli.texts import expand, main_text
    from webmine.language import language_model

    if inputs:
        _check_replaceable(challenge)
        texts = [(name, main_text(config, name)) for name in expand(inputs)]
    elif challenge and challenge != "-":
        texts, challenge = list(_listed(config, challenge)), "-"
    else:
        raise UsageError("There is nothing to label: give a file, a URL, or - for standard input.")
    model = language_model(config["WEBMINE_LANGUAGE_MODEL"])
    guesses = [(without_login(name), model.identify(text)) for name, text in texts]
    answers = [f"{number} {guess.language}" for number, (_, guess) in enumerate(guesses, 1)]
    if challenge not in (None, "-"):
        with replacing(challenge) as file:
            file.write("".join(f"{line}\n" for line in answers).encode())
        note(f"Wrote {challenge}.")
    if as_json:
        print_json([{"input": name} | guess._asdict() for name, guess in guesses])
    elif challenge == "-":
        echo("\n".join(answers))
    else:
        for name, guess in guesses:
            echo(f"{guess.language} {guess.confidence:.2f}" + f" {name}" * (len(guesses) > 1))


def _check_replaceable(path: str | None) -> None:
    """`--challenge *.txt` must not cost the first text."""
    if path and os.path.isfile(path) and not _ANSWERS.fullmatch(read_text(path)):  # noqa: PTH113
        raise UsageError(
            f"--challenge would overwrite {path}, which holds no earlier answers: "
            "name a new file, as in --challenge challenge.txt."
        )


def _listed(config: Config, path: str) -> Iterator[tuple[str, str]]:
    """Paths are relative to the list. A line may begin with its own number."""
    from webmine.cli.texts import is_url, main_text

    lines = [line for line in map(str.strip, read_text(path).split("\n")) if line]
    if not lines:
        raise UsageError(f"{path} is empty: write one text, path or URL a line.")
    for number, line in enumerate(lines, 1):
        line = re.sub(rf"^{number}[.:)]?\s+", "", line)
        places = (str(Path(path).parent / line), line)
        name = line if is_url(line) else next(filter(os.path.isfile, places), None)
        yield line, main_text(config, name) if name else line
