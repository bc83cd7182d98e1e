"""Opening pages in a headless browser, for the page's tests and its benchmark."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 768}
PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox", "firefox-esr"),
}


def browser_path(name):
    """Give the program that NEUROSIM_CHROMIUM or NEUROSIM_FIREFOX names, or one on the PATH."""
    if named := os.environ.get(f"NEUROSIM_{name.upper()}"):
        return shutil.which(named) or named
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


@contextmanager
def launched(name="chromium"):
    with sync_playwright() as playwright:
        path = browser_path(name)
        if name == "firefox":
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            arguments = ["--disable-gpu", "--disable-quic"]
            yield playwright.chromium.launch(executable_path=path, args=arguments)


def drawn(page):
    """Wait until the page shows its current state, at the size that it has settled on."""
    page.wait_for_selector("body[aria-busy=false]")
    page.evaluate(
        "async () => { for (const _ of [0, 1]) await new Promise(requestAnimationFrame) }"
    )
