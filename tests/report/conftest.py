import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import require


@pytest.fixture
def page():
    require(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, problems = browser.new_page(offline=True), []
        page.on(
            "request",
            lambda request: (
                "report.html" in request.url
                or request.url.startswith("data:")
                or problems.append(request.url)
            ),
        )
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: problems.append(happening))
        yield page
        browser.close()
    assert not problems
