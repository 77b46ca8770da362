import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    executable = shutil.which("chromium")
    if executable is None:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if the page logs anything or asks for anything but itself."""
    tab = browser.new_page(viewport={"width": 1300, "height": 900})
    complaints, requests, visited = [], [], []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error.stack))
    tab.on("request", lambda request: requests.append(request.url))

    def open_page(path, ready=".map[aria-busy=false]"):
        visited.append(path.as_uri())
        tab.goto(path.as_uri())
        tab.wait_for_selector(ready)
        return tab

    yield open_page
    tab.close()
    assert complaints == []
    assert requests == visited
