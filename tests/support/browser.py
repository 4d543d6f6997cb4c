"""Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest

PHONE = {"width": 375, "height": 700}
DESKTOP = {"width": 1100, "height": 760}
_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium():
    """Playwright's loop holds the thread, so a fixture keeps this for one module at most."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        running = driver.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield running
        finally:
            running.close()


def sign_in(page, token):
    page.locator("[name=token]").fill(token)
    page.keyboard.press("Enter")
    page.locator("header button").wait_for()


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
