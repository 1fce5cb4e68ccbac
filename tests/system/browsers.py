"""A real headless Chromium, driven through Selenium, as a user of the pages has it."""

import base64
import contextlib
import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from clusters import PATIENCE, wait_until
from mpis import needed

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--disable-smooth-scrolling", "--no-proxy-server", "--lang=en-GB",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI",  # Unseen, and costly.
    "--remote-debugging-pipe",  # A pipe reaches a browser in another network namespace.
]

# Selenium finds the element's place first, and the page may move before the button is up again.
WATCH_CLICK = """
const target = arguments[0];
window.aim = { missed: true, over: new AbortController() };
addEventListener("click", event => {
  aim.missed = !target.contains(event.target);
  if (!aim.missed) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}, { capture: true, once: true, signal: aim.over.signal });
"""


class Browser:
    """
    A context manager. `driver` is Selenium's own object, and `downloads` a folder.

    host  a host of the testbed, whose network the browser is in: its 127.0.0.1 is that host's
    """

    def __init__(self, host=None, width=1280, height=800):
        webdriver = pytest.importorskip("selenium.webdriver")
        from selenium.webdriver.chrome.service import Service

        with contextlib.ExitStack() as self.cleanup:
            folder = Path(tempfile.mkdtemp(prefix="b"))  # Short: it holds a socket.
            self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            self.downloads = folder / "downloads"
            options = webdriver.ChromeOptions()
            options.binary_location = self._program(folder, host)
            root_flags = ["--no-sandbox"] if os.geteuid() == 0 else []
            for flag in [*FLAGS, *root_flags, f"--user-data-dir={folder}/profile"]:
                options.add_argument(flag)
            options.add_experimental_option(
                "prefs", {"download.default_directory": str(self.downloads)})
            options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
            options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
            variables = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder)}
            service = Service(needed("chromedriver"), env=variables)
            self.driver = webdriver.Chrome(service=service, options=options)
            self.cleanup.callback(self.driver.quit)
            self.driver.set_script_timeout(PATIENCE)
            self.resize(width, height)
            self.cleanup = self.cleanup.pop_all()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cleanup.close()

    @staticmethod
    def _program(folder, host):
        if host is None:
            return needed("chromium")
        words = ["nsenter", f"--net=/proc/{host.init}/ns/net", needed("chromium")]
        wrapper = folder / "chromium"
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        return str(wrapper)

    def open(self, url):
        self.driver.get(url)

    def script(self, text, *arguments):
        """The value that JavaScript `text` returns. A promise is awaited."""
        return self.driver.execute_script(text, *arguments)

    def devtools(self, command, **parameters):
        return self.driver.execute_cdp_cmd(command, parameters)

    def resize(self, width, height, scale=1):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        """Has the system ask for "light" or "dark"."""
        self.devtools("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": scheme}])

    def all(self, selector, text=""):
        """The visible elements that match a CSS selector and hold `text`, at this moment."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].filter("
            "each => each.checkVisibility() && each.textContent.includes(arguments[1]))",
            selector, text)

    def find(self, selector, text=""):
        """Waits for such an element."""
        try:
            return wait_until(lambda: self._after_pause(selector, text), f"{selector} {text!r}")[0]
        except AssertionError as error:
            raise AssertionError(f"{error}; the page says:\n{self.text()}") from None

    def _after_pause(self, selector, text):
        """Asking is costly, so a miss waits in the page."""
        return self.all(selector, text) or self.script(
            "return new Promise(done => setTimeout(done, 100))")

    def click(self, selector, text=""):
        """Tries again if a live update replaces or moves the element. A miss has no effect."""
        from selenium.common import ElementClickInterceptedException, StaleElementReferenceException

        def clicked():
            element = self.find(f":is({selector}):not(:disabled)", text)
            try:
                self.script(WATCH_CLICK, element)
                element.click()
            except (ElementClickInterceptedException, StaleElementReferenceException):
                return False
            finally:
                missed = self.script("window.aim?.over.abort(); return window.aim?.missed")
            return not missed

        wait_until(clicked, f"a click on {selector} {text!r}")

    def fill(self, selector, text):
        """Replaces a field's text, as by pasting."""
        self.script("arguments[0].focus(); arguments[0].select()", self.find(selector))
        self.devtools("Input.insertText", text=text)

    def press(self, *keys):
        """Types into whatever has the focus. Selenium's `Keys` has the special ones."""
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(*keys).perform()

    def text(self, selector="body"):
        return self.script("return document.querySelector(arguments[0])?.innerText", selector)

    def errors(self):
        """The console's errors since the last call. A refused request is one."""
        return [line["message"] for line in self.driver.get_log("browser")
                if line["level"] == "SEVERE"]

    def requests(self):
        """The URLs that pages have asked for since the last call."""
        lines = self.driver.get_log("performance")
        events = [json.loads(line["message"])["message"] for line in lines]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and not event["params"]["documentURL"].startswith("chrome")]

    def screenshot(self, path):
        picture = self.devtools("Page.captureScreenshot", format="png")
        Path(path).write_bytes(base64.b64decode(picture["data"]))
