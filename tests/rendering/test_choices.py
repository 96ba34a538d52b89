import pytest

from tests.support.site import prose
from webmine.errors import UsageError
from webmine.rendering.chromium import find_chromium
from webmine.rendering.detection import looks_script_built

SCRIPT = "<script src=app.js></script>"


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (f"<div id=anything></div>{SCRIPT}", True),
        (f"<script>{prose(1, 999)}</script><noscript>{prose(2)}</noscript>", True),
        (f"<nav>{prose(1, 999)}</nav><BODY onLoad=start()>", True),
        (f"<p>{prose(1)}</p><div id='root'>Loading…</div>{SCRIPT}", True),
        (f"<p>{prose(1)}</p><app-root></app-root>{SCRIPT}", True),
        (f"<head></head><header>{prose(1)}</header><main></main>{SCRIPT}", True),
        (f"<p>{prose(1)}</p><div hx-get=/rows hx-trigger='load'></div>{SCRIPT}", True),
        (f"<div id=root><p>{prose(1)}</p></div>{SCRIPT}", False),
        (f"<p>{prose(1, 999)}</p><div id=app></div>{SCRIPT}", False),
        (f"<header><h1>Tides</h1><p>{prose(1)}{SCRIPT}", False),
        ("<div id=root></div>", False),
        ('<p>Short<script type="application/ld+json">{}</script>', False),
    ],
    ids=range(12),
)
def test_what_looks_script_built(markup, expected):
    assert looks_script_built(markup.encode()) is expected


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o755)
    return str(path)


def test_chromium_is_found_by_setting_then_path_then_playwright(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    unset = {"WEBMINE_CHROMIUM": None}
    with pytest.raises(UsageError, match="playwright install chromium"):
        find_chromium(unset)
    for place in ("chromium-1/chrome-linux/chrome", "bin/chromium", "bin/chromium-headless-shell"):
        assert program(tmp_path / place) == find_chromium(unset)
    own = program(tmp_path / "own")
    assert find_chromium({"WEBMINE_CHROMIUM": own}) == own
    with pytest.raises(UsageError, match="no program"):
        find_chromium({"WEBMINE_CHROMIUM": str(tmp_path / "none")})
