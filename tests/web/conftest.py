import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which(playwright.chromium.executable_path)
        if not path:
            pytest.skip("Chromium is not installed")
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=path, timeout=120_000)
