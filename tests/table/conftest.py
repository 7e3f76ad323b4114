import argparse
import os
import shutil
import threading

import pytest

from small_islands_app.commands import play
from small_islands_app.table import server
from table.person import DESKTOP, Person

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
# Neither browser may ask the network for anything of its own.
OPTIONS = {
    "chromium": {"args": ["--disable-gpu", "--disable-quic", "--disable-background-networking"]},
    "firefox": {
        "channel": "moz-firefox",  # the stock browser, through WebDriver BiDi
        "firefox_user_prefs": {
            "network.dns.disabled": True,
            "network.proxy.type": 0,
            "network.captive-portal-service.enabled": False,
            "services.settings.server": "data:,#remote-settings-dummy/v1",
        },
    },
}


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
    """Serves a session, by default on a free port, and gives the running server."""
    running = []

    def serve(session, port=0):
        running.append(server.listen(session, port))
        threading.Thread(target=running[-1].serve_forever, args=(0.02,), daemon=True).start()
        return running[-1]

    yield serve
    for each in running:
        each.shutdown()


@pytest.fixture(scope="module")
def browsers():
    """Gives a browser by its name, started when it is first asked for."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    started = {}

    def browser(name):
        programs = (os.environ.get(name.upper(), ""), *PROGRAMS[name])
        program = next(filter(None, map(shutil.which, programs)), None)
        if program is None:
            give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            give_up(f"no {name}: put it on PATH, or name it in the variable {name.upper()}")
        if name not in started:
            kind = getattr(playwright, name)
            started[name] = kind.launch(executable_path=program, **OPTIONS[name])
        return started[name]

    with sync_playwright() as playwright:
        yield browser
        for each in started.values():
            each.close()


@pytest.fixture
def page(browsers, request):
    """A page that fails its test if a script breaks, or asks another site for anything."""
    page = browsers(getattr(request, "param", "chromium")).new_page(viewport=DESKTOP)
    page.set_default_timeout(60_000)  # for a busy machine; a test that passes never waits so long
    faults, local = [], ("http://127.0.0.1:", "file:", "data:")
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def sit(page, open_session, serve):
    """Runs `small-islands play` with these words, and gives the person at its page."""

    def sit(*words):
        session = open_session(*words)
        return Person(page, session, serve(session))

    return sit
