import os
import shutil
import threading

import pytest

from app.table.games import parse
from app.table.person import DESKTOP, Person
from small_islands_app.commands import play
from small_islands_app.table import server

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture
def open_session(tmp_path, monkeypatch):
    """Opens the session of a `small-islands play` command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def open_session(*words):
        return play.open_session(parse("--hints=greedy", *words))

    return open_session


@pytest.fixture
def serve():
    """Serves a session, by default on a free port, and gives the running server."""
    running = []

    def serve(session, port=0):
        running.append(server.listen(session, port))
        threading.Thread(target=running[-1].serve_forever, args=(0.02,), daemon=True).start()
        return running[-1]

    yield serve
    for each in running:
        each.shutdown()


def find_browser(name):
    programs = (os.environ.get(name.upper(), ""), *PROGRAMS[name])
    if program := next(filter(None, map(shutil.which, programs)), None):
        return program
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    return give_up(f"no {name}: put it on PATH, or name it in the variable {name.upper()}")


@pytest.fixture(scope="package")
def chromium():
    """One tab for all tests. While it lives, this thread cannot run another event loop."""
    from playwright.sync_api import expect, sync_playwright

    program = find_browser("chromium")
    expect.set_options(timeout=30_000)  # for a busy machine; a test that passes seldom waits
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        page, faults = browser.new_page(), []
        local = ("http://127.0.0.1:", "file:", "data:")
        page.set_default_timeout(60_000)
        page.context.on("weberror", lambda error: faults.append(error.error))
        page.context.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        yield page, faults
        browser.close()


@pytest.fixture(scope="package")
def firefox(tmp_path_factory):
    from app.table.firefox import FirefoxPage

    page = FirefoxPage(find_browser("firefox"), tmp_path_factory.mktemp("firefox"))
    yield page
    page.close()


@pytest.fixture
def chromium_page(chromium):
    """It fails its test if a script breaks, or asks another site for anything."""
    page, faults = chromium
    page.set_viewport_size(DESKTOP)
    faults.clear()
    yield page
    page.goto("about:blank")
    for other in page.context.pages[1:]:
        other.close()
    assert not faults


@pytest.fixture
def firefox_page(firefox):
    yield firefox
    firefox.check()


@pytest.fixture
def page(request):
    return request.getfixturevalue(f"{getattr(request, 'param', 'chromium')}_page")


@pytest.fixture
def sit(page, open_session, serve):
    """Runs `small-islands play` with these words, and gives the person at its page."""

    def sit(*words):
        session = open_session(*words)
        return Person(page, session, serve(session))

    return sit
