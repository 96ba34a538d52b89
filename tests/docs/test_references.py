import re
import subprocess
import sys

import pytest

from scripts.write_references import DOCS, PAGES, all_commands, settings_page
from webmine.cli import load_commands
from webmine.cli.app import SECTIONS
from webmine.config import DEFAULTS

TEXTS = {path: path.read_text() for path in [DOCS.parent / "README.md", *DOCS.glob("*.md")]}


@pytest.mark.parametrize("file", PAGES)
def test_the_reference_is_in_step_with_the_code(file):
    assert TEXTS[DOCS / file] == PAGES[file](), "run: python -m scripts.write_references"


def test_every_setting_is_described_and_every_described_one_exists():
    ours = {name for name in DEFAULTS if name.startswith("WEBMINE_")}
    assert set(re.findall(r"^\| `(WEBMINE_\w+)`", settings_page(), re.M)) == ours
    assert set(re.findall(r"\bWEBMINE_[A-Z_]*[A-Z0-9]\b", "".join(TEXTS.values()))) <= ours


def test_every_command_shows_an_example():
    assert [c.command_path for c in all_commands() if "Example" not in c.command.help] == []


def test_links_between_pages_lead_somewhere_and_the_readme_names_every_page():
    def anchors(text):
        headings = re.findall(r"^#+ (.*)", text, re.M)
        return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for path, text in TEXTS.items():
        for file, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", text):
            target = (path.parent / file).resolve() if file else path
            if not target.exists() or (anchor and anchor not in anchors(target.read_text())):
                broken.append(f"{path.name}: {file}#{anchor}")
    assert broken == []
    readme = TEXTS[DOCS.parent / "README.md"]
    assert [path.name for path in DOCS.glob("*.md") if f"(docs/{path.name}" not in readme] == []


def test_the_shell_completes_commands_flags_and_choices(webmine):
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        answer = webmine.run(env=words | {"_WEBMINE_COMPLETE": "bash_complete"}).stdout
        return [each.partition(",")[2] for each in answer.split()]

    assert complete("webmine cra") == ["crawl", "crawls"]
    assert complete("webmine crawl --strategy b") == ["breadth", "best"]


def test_help_imports_no_heavy_library():
    script = "import sys, webmine.cli; webmine.cli.load_commands(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "click" in loaded.split()
    assert not {"scrapy", "pymongo", "numpy", "rich", "flask"} & set(loaded.split())


def test_help_lists_every_command_once_in_a_whole_sentence(webmine):
    assert sorted(" ".join(SECTIONS.values()).split()) == sorted(load_commands().commands)
    commands = webmine.run("--help").stdout.partition("Crawl and search:")[2]
    assert commands
    assert "..." not in commands
