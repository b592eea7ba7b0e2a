import gzip
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.jobs import schedule
from monitoring.jobs.queue import enqueue
from monitoring.models import Job
from recommendations.models import PriceList
from recommendations.prices.estimates import Rates
from recommendations.prices.nodes import price_nodes
from recommendations.pricing import jobs, lists
from tests import builders as b
from tests.api_client import ApiClient
from tests.recommendations.rightscaling.site_parts import PRICES, poll, priced
from tests.stored import member, run_jobs, tenant

GOOD = (200, {}, PRICES.encode())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = GOOD if self.path == "/moved.csv" else self.server.reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.reply, running.asked = GOOD, []
        running.url = f"http://127.0.0.1:{running.server_port}/prices.csv?token=hush"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def downloaded(api, server):
    assert api.put("price-lists/list/", {"url": server.url}).status_code == 202
    run_jobs("download-prices")
    return api.get("price-lists/list/").json()


def tick(hours_later):
    PriceList.objects.update(tried_at=timezone.now() - timedelta(hours=hours_later))
    enqueue("refresh-prices")
    run_jobs("refresh-prices")
    run_jobs("download-prices")


def test_nothing_is_downloaded_until_an_admin_chooses(admin_client):
    priced(poll())
    admin_client.get("/price-lists/")
    schedule.due(timezone.now())
    assert run_jobs("refresh-prices")
    assert not Job.objects.filter(kind="download-prices")


def test_a_preset_names_its_catalogue():
    assert lists.Origin(preset="azure").address().endswith("/azure/vms.csv")


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        (302, {"Location": "/moved.csv"}, b""),
        (200, {"Content-Encoding": "gzip"}, gzip.compress(GOOD[2], mtime=0)),
    ],
)
def test_a_download_is_stored_and_its_token_is_never_shown(api, admin_client, server, reply):
    server.reply = reply
    shown = downloaded(api, server)

    assert (shown["types"], shown["error"], server.asked[0]) == (3, "", "/prices.csv?token=hush")
    assert "hush" not in f"{shown}{admin_client.get('/price-lists/').text}{PriceList.objects.values().get()}"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((500, {}, b""), "answered 500"),
        ((200, {}, b"<html>Sign in</html>"), "instance_type"),
        ((200, {"Content-Length": 9999}, GOOD[2]), "cut short"),
        ((302, {"Location": "/again"}, b""), "redirects too often"),
    ],
)
def test_a_failed_refresh_keeps_the_last_list_and_shows_its_date(api, admin_client, server, reply, cause):
    before = downloaded(api, server)
    server.reply = reply
    tick(24)
    after = api.get("price-lists/list/").json()

    assert cause in after["error"]
    assert (after["read_at"], len(PriceList.objects.get().open().types)) == (before["read_at"], 3)
    assert "stay in use" in admin_client.get("/price-lists/").text

    server.reply = GOOD
    tick(1)
    assert api.get("price-lists/list/").json()["error"] == ""


def test_a_list_is_refreshed_only_when_due(api, server):
    downloaded(api, server)
    server.reply = (200, {}, GOOD[2] + b"new.1x,4,16384,0.3,,amd64\n")
    tick(23)
    assert PriceList.objects.get().types == 3
    tick(24)
    assert PriceList.objects.get().types == 4


def test_an_upload_during_a_download_wins(api, server, monkeypatch):
    fetch = jobs._fetch

    def overtaken(url):
        lists.upload("list", SimpleUploadedFile("a.csv", GOOD[2] + b"new.1x,4,16384,0.3,,amd64\n"), "a.csv")
        return fetch(url)

    monkeypatch.setattr(jobs, "_fetch", overtaken)
    assert downloaded(api, server)["types"] == 4


@pytest.mark.parametrize(
    "origin", [{}, {"url": "prices.csv"}, {"url": "http://me:pw@127.0.0.1/"}, {"preset": "moon"}]
)
def test_a_bad_origin_is_refused(api, origin):
    assert api.put("price-lists/list/", origin).status_code == 400
    assert not PriceList.objects.exists()


def test_an_upload_prices_the_chosen_clusters_and_a_bad_one_loses_nothing(api, admin_client):
    cluster = poll(4, b.node("odd", instance_type="unlisted"))
    form = {"form": "add", "name": "list", "refresh_hours": 24, "clusters": ["prod"]}
    as_excel_saves_it = PRICES.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig")
    admin_client.post("/price-lists/", form | {"file": SimpleUploadedFile("a.csv", as_excel_saves_it)})
    bad = PRICES.replace("0.2,", "cheap,").encode()
    refused = api.post(
        "price-lists/list/file/", {"file": SimpleUploadedFile("b.csv", bad)}, format="multipart"
    )

    assert (refused.status_code, "b.csv" in refused.json()["detail"]) == (400, True)
    prices = price_nodes(snapshots.latest(cluster).nodes, lists.catalog_of(cluster), Rates.of(cluster))
    assert (prices["n0"].usd_per_hour, prices["odd"].listed, prices["odd"].usd_per_hour > 0) == (
        2,
        False,
        True,
    )

    assert api.delete("price-lists/list/").status_code == 204
    assert api.get("clusters/prod/prices/").json() == {"price_list": None}


def test_tenants_see_no_lists_and_only_site_admins_see_urls(api, server):
    cluster = poll()
    downloaded(api, server)

    assert ApiClient(member("a", cluster, of=tenant(cluster, "default"))).results("price-lists/") == []
    assert [row["source"] for row in ApiClient(member("b", cluster)).results("price-lists/")] == [""]
