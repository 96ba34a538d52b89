"""Writes docs/commands.md and docs/settings.md from the code.

python -m scripts.write_references
"""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

import click

from webmine.cli import load_commands
from webmine.config import DEFAULTS, TOPICS

DOCS = Path(__file__).parents[1] / "docs"

_COMMON_FLAGS = ("--name", "--set", "--config", "--nutch-conf", "--help")
_SETTING = re.compile(r"((?:^# .*\n)+)([A-Z_0-9]+): ", re.M)
_COMMANDS_HEAD = """# Commands

Generated from the code by `python -m scripts.write_references`.

Results go to stdout, progress and notes to stderr. The exit code is 0 for done, 1 for failed, 2 for
a wrong call and 130 for interrupted. Every command also takes these:

| Flag | Meaning |
|---|---|
| `--name NAME` | The crawl; `default` if none is given. |
| `-s KEY=VALUE` | Any [setting](settings.md). |
| `--config FILE` | A TOML file of settings. |
| `--nutch-conf DIR` | A folder of [Nutch's files](nutch.md). |

For shell completion, put `webmine` on your `PATH` and add this line to `~/.bashrc`. For zsh, write
`zsh_source`; for fish, pipe `fish_source` to `source`.

```console
$ eval "$(_WEBMINE_COMPLETE=bash_source webmine)"
```
"""
_SETTINGS_HEAD = """# Settings

Generated from the code by `python -m scripts.write_references`.

A flag beats `-s KEY=VALUE`, which beats the environment (`WEBMINE_MAX_PAGES=100`), a
`--config FILE.toml` and, last, `--nutch-conf`. In `-s` and in files, a name may be in any case and
without `WEBMINE_`; `delay`, `depth` and `name` work too. An unknown name is an error. On the
command line, a list is separated by commas or written as JSON, and a table is JSON. Scrapy's and
scrapy-playwright's other settings pass through. The folder `settings/` has ready profiles.

A list replaces an earlier one, so `--exclude` drops a profile's patterns. In `EXCLUDE` and
`INCLUDE`, a comma is part of the pattern: repeat the flag, or write JSON.

```toml
max_pages = 5000
delay = 2
agent_email = "crawl@example.org"
exclude = ['/calendar/', '\\?print']
```
"""


def all_commands() -> Iterator[click.Context]:
    def walk(context: click.Context) -> Iterator[click.Context]:
        for name, command in sorted(getattr(context.command, "commands", {}).items()):
            yield (inner := click.Context(command, context, name))
            yield from walk(inner)

    return walk(click.Context(load_commands(), info_name="webmine"))


def commands_page() -> str:
    return "\n".join([_COMMANDS_HEAD, *map(_command_section, all_commands())])


def _command_section(context: click.Context) -> str:
    command = context.command
    usage = " ".join(command.collect_usage_pieces(context))
    text = inspect.cleandoc(command.help or "").replace("\b\n", "")
    lines = [f"{context.command_path} {usage}", "", text]
    records = [
        record
        for option in command.get_params(context)
        if not set(option.opts) & set(_COMMON_FLAGS) and (record := option.get_help_record(context))
    ]
    if records:
        formatter = click.HelpFormatter(width=100)
        with formatter.section("Options"):
            formatter.write_dl(records)
        lines += ["", formatter.getvalue().rstrip()]
    title = context.command_path.removeprefix("webmine ")
    return "\n".join([f"## {title}", "", "```", *lines, "```", ""])


def settings_page() -> str:
    lines = [_SETTINGS_HEAD]
    for topic in TOPICS:
        lines += [f"## {topic.__doc__}", "", "| Setting | Default | Meaning |", "|---|---|---|"]
        for comment, name in _SETTING.findall(inspect.getsource(topic)):
            meaning = " ".join(line[2:] for line in comment.splitlines()).replace("|", "\\|")
            default = "" if DEFAULTS[name] in (None, "", [], {}) else json.dumps(DEFAULTS[name])
            lines.append(f"| `{name}` | {default and f'`{default}`'} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


PAGES = {"commands.md": commands_page, "settings.md": settings_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page())
