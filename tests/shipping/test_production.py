"""The production shape: the compose file's own commands, run as local processes."""

import re
import signal
import sys
from pathlib import Path

import psycopg
import pytest
import urllib3
from playwright.sync_api import expect

from tests import builders
from tests.services.chromium import sign_in
from tests.services.processes import LOOPBACK, free_port, wait_until
from tests.services.product import CHECKOUT, is_healthy
from tests.shipping.compose import compose_services, make_env

LASTING = ("web", "worker", "quick-worker", "beat")


class Deployment:
    """Differs from Compose only in its addresses, which are all on loopback."""

    def __init__(self, product, addresses):
        self.product, self.port = product, free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.services = compose_services(make_env(product.folder))
        declared = self.services["web"]["environment"]
        assert {"DATABASE_URL", "REDIS_URL"} <= declared.keys()
        product.env |= declared | addresses
        product.env |= {
            "GUNICORN_CMD_ARGS": f"--bind={LOOPBACK}:{self.port}",
            "GUARDRAILS_PUBLIC_URL": self.url,
            "HOME": str(product.folder),
            "PATH": f"{Path(sys.executable).parent}:{product.env['PATH']}",
            "PYTHONPATH": str(CHECKOUT),
        }

    def up(self):
        """Returns the first password."""
        program, *arguments = self.services["migrate"]["command"]
        assert program == "guardrails"
        password = re.search(r"Password: (\S+)", self.product.run(*arguments).stdout)[1]
        self.processes = {name: self.product.start(*self.services[name]["command"]) for name in LASTING}
        for name, process in self.processes.items():
            # At the end they all stop together, and workers without finishing their jobs.
            self.product.callback(
                process.child.send_signal, signal.SIGTERM if name == "beat" else signal.SIGQUIT
            )
        self.processes["web"].wait_until(lambda: is_healthy(self.port), "it was healthy")
        return password

    def unhealthy(self):
        checks = {name: self._start_health_check(name) for name in LASTING}
        return {name: check.output for name, check in checks.items() if check.child.wait() != 0}

    def _start_health_check(self, name):
        form, *words = self.services[name]["healthcheck"]["test"]
        words = [word.replace("$$", "$").replace(":8000", f":{self.port}") for word in words]
        return self.product.start(*(["sh", "-c", *words] if form == "CMD-SHELL" else words))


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
