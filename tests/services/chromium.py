"""The system's Chromium, driven by Playwright."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.services.processes import find_program

# A test's pages are gone before an emulated GPU or optimised scripts repay their cost.
FRUGAL = (
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--js-flags=--no-opt --no-maglev --single-threaded",
)


@contextmanager
def run_chromium(*flags):
    expect.set_options(timeout=60_000)
    program = find_program("chromium", "apt-get install chromium")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=program, args=flags) as browser:
        yield browser


def collect_errors(page):
    """A list that grows with each script error, failed request and breach of the content security policy."""
    errors = []

    def on_console(message):
        if message.type == "error":
            errors.append(f"{message.text} ({message.location['url']})")

    page.on("console", on_console)
    page.on("pageerror", lambda error: errors.append(str(error)))
    return errors


def sign_in(page, site_url, username, password):
    page.goto(site_url)
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")
    if page.locator("[name=password]").count():
        raise RuntimeError(f"{username} could not sign in at {site_url}")
