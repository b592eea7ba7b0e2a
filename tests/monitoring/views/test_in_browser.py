import time

import pytest
from playwright.sync_api import expect

from monitoring.collecting.prometheus import TEST_JOB
from monitoring.sources.prometheus.queries import MEMORY
from tests.builders import deployment, node, node_metrics
from tests.services.prometheus import Metrics, run_prometheus
from tests.stored import run_jobs, stored_cluster

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def visit(page, live_server, admin_client, settings):
    """Opens a path as the site's admin."""
    session = admin_client.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    return lambda path: page.goto(live_server.url + path)


@pytest.fixture
def cluster():
    return stored_cluster(
        node("a"), node_metrics("a"), deployment("<b>web", on=["a"], cpu="1", cpu_limit="12")
    )


def test_charts_draw_names_as_text_and_follow_the_theme(page, visit, cluster):
    visit("/clusters/prod/ratios/")
    expect(page.locator("[data-chart] .ytick text").first).to_have_text("1. <b>web / main")
    assert page.evaluate("Object.keys(Plotly.PlotSchema.get().traces)") == ["scatter", "bar", "heatmap"]
    bar = page.locator("[data-chart] .point path").first
    light = bar.evaluate("bar => bar.style.fill")
    page.get_by_label("Switch between light and dark").click()
    expect(bar).not_to_have_css("fill", light)

    scripts = []
    page.on("request", lambda request: scripts.append(request.url))
    visit("/clusters/prod/workloads/")
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")
    assert not any("plotly" in url for url in scripts)


def test_a_phone_has_the_menu_and_filters(page, visit, cluster):
    page.set_viewport_size({"width": 375, "height": 700})
    visit("/clusters/prod/")
    page.get_by_label("Open the menu").click()
    page.get_by_role("link", name="Workloads", exact=True).click()
    page.get_by_role("searchbox").fill("web")
    page.keyboard.press("Enter")
    page.wait_for_url("**/workloads/?q=web#workloads")


def test_a_cluster_is_tested_added_and_shown(page, visit, control_plane):
    control_plane.load([node("worker-1")])
    rules = [{"apiGroups": [""], "resources": ["pods", "nodes", "namespaces"], "verbs": ["get", "list"]}]
    visit("/add-cluster/")
    page.get_by_label("Name", exact=True).fill("real")
    page.get_by_label("API server URL").fill(control_plane.server)
    page.get_by_label("CA certificate").fill(control_plane.ca)
    page.get_by_label("Token").fill(control_plane.token_with("partial", rules))

    page.get_by_role("button", name="Test connection").click()
    expect(page.locator("#test")).to_contain_text("Testing", timeout=60_000)
    run_jobs("test-connection")
    expect(page.locator("#test")).to_contain_text("list poddisruptionbudgets.policy", timeout=60_000)

    page.get_by_role("button", name="Add the cluster").click()
    page.get_by_role("progressbar").wait_for()
    run_jobs("poll")
    page.get_by_text("The credentials may not list").wait_for()


def test_a_prometheus_is_tested_in_place_and_what_was_typed_stays(page, visit):
    cluster, metrics = stored_cluster(node("a"), deployment("web", on=["a"])), Metrics()
    metrics.add(MEMORY, [(int(time.time()), 1)], namespace="default", pod="web-0", container="main")
    visit("/clusters/prod/prometheus/")
    button, result = page.get_by_role("button", name="Test connection"), page.locator("#test")
    button.click()
    result.get_by_text("URL: This field is required").wait_for()

    with run_prometheus(metrics) as (url, _):
        page.get_by_label("URL").fill(url)
        button.click()
        result.get_by_text("Testing the connection").wait_for()
        run_jobs(TEST_JOB)
        result.get_by_text("it has this cluster's pods").wait_for()
    expect(page.get_by_label("URL")).to_have_value(url)
    assert not cluster.sources.exists()
