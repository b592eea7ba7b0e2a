import json
import logging
import secrets
import uuid
from datetime import timedelta

from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from guardrails.operations.logs import JsonFormatter
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, Job, Token
from tests import builders as b
from tests.stored import member, run_jobs, stored_cluster, tenant


def overdue(kind, **fields):
    due_at = timezone.now() - timedelta(minutes=5)
    return Job.objects.create(key=uuid.uuid4().hex, kind=kind, **({"due_at": due_at} | fields))


def test_readiness_notices_a_dead_beat(client, db):
    assert client.get("/readyz").status_code == 200
    overdue("sample")
    response = client.get("/readyz")
    assert (response.status_code, "beat" in response.json()["status"]) == (503, True)
    assert client.get("/healthz").status_code == 200


def test_readiness_tells_a_dead_worker_from_a_busy_one(client, db):
    overdue("poll", sent_at=timezone.now())
    assert client.get("/readyz").json() == {"status": "No worker takes the jobs of the collect queue."}
    overdue("poll", due_at=None, lease=uuid.uuid4(), lease_until=timezone.now() + timedelta(minutes=1))
    assert client.get("/readyz").status_code == 200


def test_metrics_count_only_what_the_token_may_see(client, admin):
    risky = [b.deployment("web", namespace=name, on=["n1"], cpu_limit="8") for name in ("a", "b")]
    cluster = stored_cluster(b.node("n1"), risky)

    def scrape(user):
        headers = {
            "Authorization": f"Bearer {Token.issue(user)}",
            "Accept": "text/plain;version=0.0.4,*/*;q=0.1",
        }
        families = text_string_to_metric_families(client.get("/api/v1/metrics/", headers=headers).text)
        return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}

    ratios, seen = ("guardrails_open_findings", "limit-ratio", "prod", "warning"), scrape(admin)
    assert (seen[ratios], seen["guardrails_poll_timestamp_seconds", "prod"]) == (
        2,
        cluster.polled_at.timestamp(),
    )
    assert ("guardrails_sample_timestamp_seconds", "prod") not in seen
    assert scrape(member("viewer", cluster, of=tenant(cluster, "a")))[ratios] == 1


def test_a_job_logs_one_json_line(db, caplog):
    enqueue("recheck", Cluster.objects.create(name="prod"))
    with caplog.at_level(logging.INFO):
        run_jobs("recheck")
    line = json.loads(JsonFormatter().format(caplog.records[-1]))
    assert line.items() >= {"kind": "recheck", "cluster": "prod", "outcome": "done", "level": "info"}.items()


def test_the_deployment_checks_are_clean(product):
    product.env |= {
        "GUARDRAILS_PUBLIC_URL": "https://guardrails.example.test",
        "GUARDRAILS_SECRET_KEY": secrets.token_hex(32),
    }
    product.run("check", "--deploy", "--fail-level", "WARNING")
