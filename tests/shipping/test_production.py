"""The production shape: the compose file's own commands, run as local processes."""

import re

import psycopg
import pytest
import urllib3
from playwright.sync_api import expect

from tests import builders
from tests.services.chromium import sign_in
from tests.services.deployment import Deployment
from tests.services.processes import wait_until


@pytest.fixture
def deployment(product, postgres, redis_url, smtp):
    return Deployment(product, {"DATABASE_URL": postgres, "REDIS_URL": redis_url, "EMAIL_URL": smtp.url})


def test_a_real_cluster_reaches_pages_api_and_mail(deployment, control_plane, page, smtp, postgres):
    bursty = builders.deployment("etl", namespace="data", on=["worker-1"], cpu="100m", cpu_limit="8")
    control_plane.load(builders.flatten(builders.node("worker-1", cpu="8"), bursty))
    control_plane.serve_metrics([builders.node_metrics("worker-1", cpu="2")])
    sign_in(page, deployment.url, "admin", deployment.up())
    token = deployment.product.run("token", "create", "admin").stdout.strip()

    def listed(path):
        url, headers = f"{deployment.url}/api/v1/{path}", {"Authorization": f"Bearer {token}"}
        return urllib3.request("GET", url, headers=headers, timeout=120).json()["results"]

    page.goto(f"{deployment.url}/add-cluster/")
    for field in ("server", "ca", "token"):
        page.fill(f"[name={field}]", getattr(control_plane, field))
    page.fill("[name=name]", "prod")
    page.get_by_role("button", name="Add").click()
    worker = deployment.processes["worker"]
    [poll] = worker.wait_until(lambda: listed("polls/"), "the first poll")
    assert (poll["error"], poll["pods"]) == ("", 1)
    [finding] = listed("findings/?cluster=prod&check=limit-ratio")
    assert (finding["namespace"], finding["name"]) == ("data", "etl")

    # Between polls, the minute sample keeps node usage fresh.
    control_plane.serve_metrics([builders.node_metrics("worker-1", cpu="6")])
    bring_forward(postgres, "sample")
    wait_until(lambda: listed("nodes/")[0]["cpu_used_m"] == 6000, "a sample")
    page.goto(f"{deployment.url}/clusters/prod/nodes/worker-1/")
    expect(page.locator("main")).to_contain_text("75%")

    page.goto(f"{deployment.url}/digest/")
    page.fill("[name=email]", "admin@example.test")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    bring_forward(postgres, "alerts")
    text = smtp.wait_for_message().get_body(["plain"]).get_content()
    page.goto(re.search(rf"\S+/findings/{finding['id']}/", text)[0])
    expect(page.locator("main")).to_contain_text(finding["message"])

    assert deployment.unhealthy() == {}
    assert [job for job in listed("jobs/") if job["error"]] == []


def bring_forward(database_url, kind):
    """Instead of waiting minutes for a recurring job's next turn."""
    update = "UPDATE monitoring_job SET due_at = now() WHERE kind = %s"
    with psycopg.connect(database_url, autocommit=True) as connection:
        wait_until(lambda: connection.execute(update, [kind]).rowcount, f"the {kind} job to be scheduled")
