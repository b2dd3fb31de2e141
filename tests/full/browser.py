"""Chromium, as found on the PATH, and pages that must stay quiet and on their own server."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds; a first request may convert a model
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "Chromium is not on the PATH; install it, as with `apt-get install chromium`."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield browser
        browser.close()


@contextmanager
def visiting(browser, url, refusals=(), **options):
    """Chromium logs each refused request as an error, so `refusals` names the statuses expected."""
    origin, faults = "{0.scheme}://{0.netloc}/".format(urlsplit(url)), []

    def on_console(message):
        is_expected = any(f"status of {status}" in message.text for status in refusals)
        if message.type == "error" and not is_expected:
            faults.append(message.text)

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith(origin):
            faults.append(request.url)

    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(url)
        yield page
    assert not faults
