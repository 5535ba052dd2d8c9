"""A real server in this process, and a real headless Chromium."""

import os
import shutil
import threading

import pytest

from rmem_graph import Memory
from rmem_graph.service.keeper import Keeper
from rmem_graph.service.server import Server

FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@pytest.fixture
def server(root):
    """The project's server, with its watcher running. `server.url` opens the page."""
    memory = Memory(root)
    keeper = Keeper(memory._workspace)
    server = Server(memory, keeper)
    server.url = f"http://127.0.0.1:{server.server_address[1]}/?token={server.token}"
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    keeper.start()
    yield server
    server.shutdown()
    server.server_close()
    keeper.stop()


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is not on PATH, and CHROMIUM does not name it")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab. The test fails if a script throws or the page breaks its own security policy."""
    page = browser.new_page(viewport={"width": 1440, "height": 860})
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text) if "Security Policy" in message.text else None)
    yield page
    page.close()
    assert faults == []
