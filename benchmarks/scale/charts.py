"""Times each page that has charts in Chromium, from navigation until Plotly has drawn them all.

python -m benchmarks.scale.charts [--cluster measured] [--only REGEX]

Cold is a browser that has never seen the site. The server is waitress, on loopback, and runs no jobs.
"""

import argparse
import logging
import re
import shutil
import statistics
import tempfile
import threading

import waitress
from django.conf import settings
from django.test import Client
from playwright.sync_api import sync_playwright

from benchmarks.scale import CLUSTER, USER
from guardrails.wsgi import application

VIEWPORT = {"width": 1440, "height": 900}
# In the page from its start: Playwright's own waiting would load a large script while Plotly works.
WATCH = """window.drawnAt = new Promise((resolve) => {
  const isDrawn = (chart) => chart.querySelector(".main-svg");
  const look = () => {
    if (![...document.querySelectorAll("[data-chart]")].every(isDrawn)) requestAnimationFrame(look);
    else setTimeout(() => resolve(performance.now())); // after this frame is painted
  };
  addEventListener("DOMContentLoaded", () => requestAnimationFrame(look));
})"""


def charted_paths(client, user, cluster, only):
    from benchmarks.scale.addresses import addresses

    for name, path in addresses(user, cluster):
        if path and re.search(only, path) and not re.search(r"^api:|\?|export|plotly", f"{name} {path}"):
            body = b"".join(client.get(path))
            if b"data-chart" in body:
                yield f"{path}?days=30" if b"days=30" in body else path


def draw(page, url):
    """The time that passed, and the CPU time of the page's main thread once its HTML had begun to arrive."""
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    page.wait_for_load_state(timeout=120_000)
    drawn_at = page.evaluate("drawnAt")
    metrics = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    return drawn_at, metrics["ThreadTime"] * 1000


def signed_in(context, cookie):
    context.add_cookies([cookie | {"domain": "127.0.0.1", "path": "/"}])
    context.add_init_script(WATCH)
    return context.new_page()


def time_pages(urls, cookie, runs):
    """Only a profile on disk keeps compiled scripts, which it does from their second use."""
    options = {"executable_path": shutil.which("chromium")}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as profile:
        browser = playwright.chromium.launch(**options)
        with playwright.chromium.launch_persistent_context(profile, viewport=VIEWPORT, **options) as lasting:
            regular = signed_in(lasting, cookie)
            for url in urls[:1] * 2:
                draw(regular, url)
            for url in urls:
                with browser.new_context(viewport=VIEWPORT) as fresh:
                    cold = draw(signed_in(fresh, cookie), url)
                yield *cold, *statistics.median_low(draw(regular, url) for _ in range(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cluster", default=CLUSTER)
    parser.add_argument("--user", default=USER)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the paths that match")
    parser.add_argument("--runs", type=int, default=3, help="with the scripts cached")
    options = parser.parse_args()
    from monitoring.models import Cluster, User

    logging.disable(logging.ERROR)
    user, client = User.objects.get(username=options.user), Client(headers={"Host": "127.0.0.1"})
    client.force_login(user)
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": client.session.session_key}
    paths = list(charted_paths(client, user, Cluster.objects.get(name=options.cluster), options.only))
    client.get("/plotly.js")  # the server compresses it once, for its first visitor
    server = waitress.create_server(application, host="127.0.0.1", port=0, threads=8)
    threading.Thread(target=server.run, daemon=True).start()
    print("  cold    CPU cached    CPU (ms)")
    try:
        urls = [f"http://127.0.0.1:{server.effective_port}{path}" for path in paths]
        for path, figures in zip(paths, time_pages(urls, cookie, options.runs), strict=True):
            print(*(f"{ms:6.0f}" for ms in figures), path, flush=True)
    finally:
        client.logout()


if __name__ == "__main__":
    main()
