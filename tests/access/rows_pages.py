from datetime import timedelta

from django.utils import timezone

from monitoring.jobs.queue import ask, enqueue
from monitoring.models import Finding, Token
from tests.access import AUDIENCES, CLUSTER, HIDDEN, OWN_NAMESPACE, Row


def prepare(world):
    def finding(namespace, kind, name):
        subject = {"namespace": namespace, "kind": kind, "name": name}
        fields = {"severity": 2, "message": f"{name} is in trouble.", "opened_at": timezone.now()}
        return Finding.objects.create(cluster=world.cluster, check_name="by-hand", **subject, **fields).pk

    site_admin = world.users["site admin"]
    Token.issue(site_admin, name="revocable")
    world.page_ids = {
        "own finding": finding(OWN_NAMESPACE, "Deployment", "web"),
        "other finding": finding(f"{HIDDEN}-team", "Deployment", f"{HIDDEN}-api"),
        "node finding": finding("", "Node", "node-1"),
        "poll": enqueue("poll", world.cluster).pk,
        "import": ask("import", None, {"name": "dump"}, by=site_admin).pk,
        "test": ask("test-connection", None, by=site_admin).pk,
        "token": site_admin.tokens.get(name="revocable").pk,
    }


def pk(name):
    return lambda world: {"pk": world.page_ids[name]}


def workload(namespace, name):
    return {"namespace": namespace, "kind": "Deployment", "name": name}


def snooze(world):
    return {"until": timezone.localdate() + timedelta(days=2), "reason": "Known"}


TABLES = {
    "fleet": "user",
    "findings": "tenant",
    "namespaces": "tenant",
    "workloads": "tenant",
    "ratios": "tenant",
    "runtimes": "tenant",
    "nodes": "cluster",
    "polls": "cluster",
}

ROWS = [
    *(Row(name, audience) for name, audience in TABLES.items()),
    *(Row(name, audience, data={"export": "csv"}) for name, audience in TABLES.items()),
    Row("login", "public"),
    Row("logout", "user", method="post"),
    Row("account", "user"),
    Row("token-revoke", "site", pk("token"), "post"),
    Row("plotly-script", "user", method="head"),
    Row("job-progress", "cluster", pk("poll")),
    Row("cluster", "tenant"),
    Row("finding", "tenant", pk("own finding")),
    Row("finding", "cluster", pk("other finding")),
    Row("finding", "cluster", pk("node finding")),
    Row("finding", "editor", pk("own finding"), "post", snooze, status=302),
    Row(
        "finding", AUDIENCES["editor"] & AUDIENCES["cluster"], pk("node finding"), "post", snooze, status=302
    ),
    Row("node", "cluster", {"name": "node-1"}),
    Row("namespace", "tenant", {"name": OWN_NAMESPACE}),
    Row("namespace", "cluster", {"name": f"{HIDDEN}-team"}),
    Row("workload", "tenant", workload(OWN_NAMESPACE, "web")),
    Row("workload", "cluster", workload(f"{HIDDEN}-team", f"{HIDDEN}-api")),
    Row("poll-now", "admin", method="post"),
    Row("cluster-settings", "admin"),
    Row("check-settings", "admin", {"name": "limit-ratio"}),
    Row("cluster-credentials", "admin"),
    Row("hub-settings", "admin"),
    Row("cluster-remove", "admin", method="post", data={"name": CLUSTER}),
    Row("cluster-add", "site"),
    Row("cluster-import", "site", pk("import")),
    Row("connection-test", "site", pk("test")),
]
