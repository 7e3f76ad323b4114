import argparse
import os
import shutil
import threading

import pytest

from small_islands_app.commands import play
from small_islands_app.table import server

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture
def open_session(tmp_path, monkeypatch):
    """Opens the session of a `small-islands play` command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def open_session(*words):
        parser = argparse.ArgumentParser()
        play.add_arguments(parser)
        return play.open_session(parser.parse_intermixed_args(["--hints=greedy", *map(str, words)]))

    return open_session


@pytest.fixture
def serve():
    """Serves a session on a free port, and gives its address."""
    running = []

    def serve(session):
        running.append(server.listen(session, 0))
        threading.Thread(target=running[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{running[-1].port}/"

    yield serve
    for each in running:
        each.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("no Chromium: put it on PATH, or name it in the variable CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A page that fails its test if a script breaks, or asks another site for anything."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    local = ("http://127.0.0.1:", "file:", "data:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults
