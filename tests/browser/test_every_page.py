"""Crawls the demo in Chromium. Each page gets one look in turn; with EVERY_LOOK=1 it gets all four."""

import os
import re
import sys
from itertools import cycle
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.urls import resolve
from playwright.sync_api import expect

from monitoring.registry import areas
from tests.services.chromium import sign_in
from tests.services.processes import LOOPBACK, free_port
from tests.services.product import CHECKOUT, Product, is_healthy

EVERY_LOOK = bool(os.environ.get("EVERY_LOOK"))
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
LOOKS = [("light", PHONE), ("dark", LAPTOP), ("dark", PHONE), ("light", LAPTOP)]
DOWNLOADS = re.compile(r"-(export|csv|files)$|^api:schema$")
DETAIL_PAGES = {"finding", "node", "workload", "rightsizing-advice", "experiment", "action", "alert-rule"}

# axe takes time for each element, so a quick look drops what only repeats, the frame of each page included.
# A chart goes whole, or the next theme or size would redraw what is left of it while the page is being left.
SERIOUS_FINDINGS = """async quick => {
    const repeats = `:is(tbody tr, option, .problem, .tile, .stat, .choices > *):nth-child(n + 4),
        .topology > :nth-child(n + 3), [data-chart], .frame-side, .topbar, .notice.tone-demo`;
    if (quick) document.querySelectorAll(repeats).forEach(element => element.remove());
    const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    const {violations} = await axe.run({runOnly, resultTypes: ["violations"], preload: false});
    const serious = violations.filter(each => ["serious", "critical"].includes(each.impact));
    return serious.map(each => `${each.help}: ${each.nodes[0].html}`);
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its URL and password. No job runs, so no page changes or reloads while it is looked at."""
    with Product(tmp_path_factory.mktemp("site")) as product:
        filling = product.run("shell", "--command", "from tests.browser.finished_demo import fill; fill()")
        password = re.search(r"Password: (\S+)", filling.stdout)[1]
        port = free_port()
        product.env |= {"DJANGO_SETTINGS_MODULE": "guardrails.settings", "PYTHONPATH": str(CHECKOUT)}
        serve = ("-m", "waitress", f"--listen={LOOPBACK}:{port}", "guardrails.wsgi:application")
        product.start(sys.executable, *serve).wait_until(lambda: is_healthy(port), "healthy", timeout=300)
        yield f"http://{LOOPBACK}:{port}", password


def kind_of(url):
    """The URL's pattern. A full run also tells the tabs of a page apart."""
    parts = urlsplit(url)
    query = parse_qs(parts.query) if EVERY_LOOK else {}
    return resolve(parts.path).view_name, *query.get("tab", ())


def look_at(page, url, theme, size, *, quick=False):
    """The page's faults, and its links."""
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size(size)
    response = page.goto(url)
    expect(page.locator("[data-chart]:not(:has(svg)), #swagger-ui:not(:has(.opblock-tag))")).to_have_count(0)
    faults = [] if response.ok else [f"status {response.status}"]
    if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
        faults.append("it scrolls sideways")
    if size == LAPTOP and page.evaluate("document.querySelector('.sidebar')?.scrollHeight > innerHeight"):
        faults.append("the sidebar is too long")
    links = page.evaluate("[...new Set([...document.links].map(link => link.href))]")
    page.evaluate(AXE_SCRIPT)
    faults += page.evaluate(SERIOUS_FINDINGS, quick) + page.errors
    page.errors.clear()
    return [f"{url}, {theme}, {size['width']} wide: {fault}" for fault in faults], links


def test_no_page_has_errors_overflows_or_shuts_people_out(page, site):
    home, password = site
    faults, _ = look_at(page, f"{home}/login/", "dark", PHONE)
    sign_in(page, home, "admin", password)
    urls, seen, turns = [f"{home}/"], {kind_of("/")}, cycle(LOOKS)

    for number, url in enumerate(urls):
        quick = number >= len(LOOKS) and not EVERY_LOOK
        for look in LOOKS if EVERY_LOOK else [next(turns)]:
            found, links = look_at(page, url, *look, quick=quick)
            faults += found
        for link in (link for link in links if link.startswith(home)):
            if (kind := kind_of(link)) not in seen and not DOWNLOADS.search(kind[0]):
                seen.add(kind)
                urls.append(link)

    assert not faults, "\n".join(faults)
    assert {name for name, *_ in seen} >= DETAIL_PAGES | {item.url_name for a in areas() for item in a.menu}


def test_the_keyboard_skips_the_menu_opens_menus_and_scrolls_tables(page, site):
    home, password = site
    page.set_viewport_size(PHONE)
    sign_in(page, f"{home}/clusters/demo/workloads/", "admin", password)
    focused, press = page.locator(":focus"), page.keyboard.press

    press("Tab")
    expect(focused).to_have_text("Skip to content")
    expect(focused).to_be_in_viewport()
    press("Enter")
    expect(focused).to_have_id("content")

    page.get_by_label("Account: admin").focus()
    press("Enter")
    press("ArrowDown")
    expect(focused).to_have_text("Account and tokens")
    expect(focused).to_have_css("outline-style", "solid")
    press("Escape")

    page.get_by_label("Download Workloads as CSV").focus()
    press("Tab")
    press("ArrowRight")
    expect(focused).not_to_have_js_property("scrollLeft", 0)

    page.get_by_label("Open the menu").focus()
    press("Enter")
    expect(focused).to_have_id("menu")
    press("Escape")
    expect(focused).to_have_accessible_name("Open the menu")
