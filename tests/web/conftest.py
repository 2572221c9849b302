import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.installation import Installation

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 90_000  # a first training compiles its kernels


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip("Chromium is not on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    """A client of a server that starts empty. It has a key, which every picture must carry."""
    installation = Installation(tmp_path_factory.mktemp("web") / "home", api_key="open sesame")
    with installation.serving() as api:
        yield api
    assert "Traceback" not in installation.log.read_text()


@pytest.fixture
def errors():
    """What the browser complained of. A test removes what it expects; the rest fails it."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, site, errors):
    def logged(message):
        if message.type == "error":
            errors.append(f"{message.text} {message.location['url']}")

    with browser.new_context(base_url=str(site.base_url)) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", logged)
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
