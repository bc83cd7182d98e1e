"""Opening pages in headless Chromium, for the page's tests and its benchmark."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 768}


def chromium_path():
    """Give the browser that NEUROSIM_CHROMIUM names, or one on the PATH, or None."""
    if named := os.environ.get("NEUROSIM_CHROMIUM"):
        return shutil.which(named) or named
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, found), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium_path(), args=arguments)


def drawn(page):
    """Wait until the page shows its current state, at the size that it has settled on."""
    page.wait_for_selector("body[aria-busy=false]")
    page.evaluate(
        "async () => { for (const _ of [0, 1]) await new Promise(requestAnimationFrame) }"
    )
