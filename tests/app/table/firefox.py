"""Firefox, driven through Marionette, behind the few calls of Playwright's `Page` that we need.

Playwright drives only its own build of Firefox, and we want the one that people have.
"""

from types import SimpleNamespace

from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

# It may not ask the network for anything of its own. The table's address needs no look-up.
OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}
KEYS = {"ArrowRight": Keys.ARROW_RIGHT, "End": Keys.END}
COLLECT_ERRORS = "window.faults = []; addEventListener('error', (e) => faults.push(e.message))"


class FirefoxPage:
    def __init__(self, program, folder):
        options = {"headless": True, "prefs": OFFLINE, "gecko_log": str(folder / "gecko.log")}
        self._driver = Marionette(bin=program, port=0, app="fxdesktop", **options)
        self._driver.start_session()
        self._driver.set_window_rect(width=1280, height=800)
        self.mouse = SimpleNamespace(click=self._click)
        self.keyboard = SimpleNamespace(press=self._press)

    def goto(self, address):
        self._driver.navigate(address)
        self._run(COLLECT_ERRORS)

    def reload(self):
        self.check()
        self._driver.refresh()
        self._run(COLLECT_ERRORS)

    def evaluate(self, function, argument=None):
        return self._run(f"return ({function})(arguments[0])", argument)

    def query_selector(self, selector):
        return next(iter(self._driver.find_elements("css selector", selector)), None)

    def wait_for_selector(self, selector):
        Wait(self._driver, timeout=60, interval=0.05).until(lambda _: self.query_selector(selector))

    def inner_text(self, selector):
        return self.evaluate("(selector) => document.querySelector(selector).innerText", selector)

    def check(self):
        assert self._run("return window.faults") == []

    def close(self):
        self._driver.cleanup()

    def _run(self, script, *arguments):
        return self._driver.execute_script(script, arguments, sandbox=None)

    def _click(self, x, y):
        mouse = self._driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(round(x), round(y)).click().perform()

    def _press(self, key):
        self._driver.actions.sequence("key", "keys").send_keys(KEYS.get(key, key)).perform()
