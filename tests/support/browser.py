"""Opens a page in headless Chromium, which is kept off the network."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--enable-unsafe-swiftshader",  # Draws in 3-D without a graphics card.
]


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@contextmanager
def opened(browser, path, width=1200):
    """The page once it is drawn, and a list of its console errors and its requests."""
    troubles = []
    with browser.new_page(viewport={"width": width, "height": 900}, offline=True) as page:
        page.on("console", lambda said: said.type == "error" and troubles.append(said.text))
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url != path.as_uri() and troubles.append(sent.url))
        page.goto(path.as_uri())
        page.frames[-1].wait_for_selector("body.drawn", timeout=120_000)
        yield page, troubles
