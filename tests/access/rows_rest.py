from datetime import timedelta

from django.utils import timezone

from monitoring.jobs.queue import enqueue
from monitoring.models import Finding, Token
from tests.access import HIDDEN, OWN_NAMESPACE, Row

CREDENTIALS = {"server": "https://127.0.0.1:1", "token": "secret"}
PASSWORDS = {"old_password": "a guess", "new_password": "a long enough one"}
CHECK = {"check": "limit-ratio"}
LISTS = "clusters polls pools nodes namespaces workloads pods containers findings finding-events jobs tokens"


def prepare(world):
    world.api_job = enqueue("recheck", world.cluster)
    world.api_findings = {}
    for namespace in (OWN_NAMESPACE, f"{HIDDEN}-team"):
        finding = world.api_findings[namespace] = Finding.objects.create(
            cluster=world.cluster,
            check_name="hanging-pod",
            namespace=namespace,
            kind="Pod",
            name=f"{namespace}-stuck",
            severity=3,
            message=f"{namespace}-stuck is stuck.",
            opened_at=timezone.now(),
        )
        finding.events.create(change="opened", severity=3, note=namespace)
    Token.issue(world.users["site admin"], name=HIDDEN)
    world.api_token = Token.objects.get(name=HIDDEN)


def own_finding(world):
    return {"pk": world.api_findings[OWN_NAMESPACE].pk}


def other_finding(world):
    return {"pk": world.api_findings[f"{HIDDEN}-team"].pk}


def job(world):
    return {"pk": world.api_job.pk}


def snooze(world):
    return {"until": timezone.now() + timedelta(days=1), "reason": "Known"}


ROWS = [
    *(Row(f"api:{name}", "user") for name in [*LISTS.split(), "runtimes", "schema", "overview", "me"]),
    Row("api:docs", "user"),
    Row("api:clusters", "site", method="post", data=CREDENTIALS | {"name": "new"}),
    Row("api:cluster", "tenant"),
    Row("api:cluster", "admin", method="patch", data={"poll_minutes": 5}),
    Row("api:cluster", "admin", method="delete"),
    Row("api:cluster-overview", "tenant"),
    Row("api:pool-loads", "cluster"),
    Row("api:idle", "tenant"),
    Row("api:jupyterhub", "admin"),
    Row("api:jupyterhub", "admin", method="put", data={"url": "https://127.0.0.1:1", "token": "secret"}),
    Row("api:jupyterhub", "admin", method="delete"),
    Row("api:poll-now", "admin", method="post"),
    Row("api:credentials", "admin", method="put", data=CREDENTIALS),
    Row("api:connection-tests", "site", method="post", data=CREDENTIALS),
    Row("api:cluster-connection-tests", "admin", method="post", data=CREDENTIALS),
    Row("api:imports", "site", method="post", status=415),
    Row("api:checks", "admin"),
    *(Row("api:check", "admin", CHECK, method) for method in ("get", "put", "patch")),
    Row("api:finding", "tenant", own_finding),
    Row("api:finding", "cluster", other_finding),
    Row("api:snooze", "editor", own_finding, "post", snooze),
    Row("api:snooze", "editor", own_finding, "delete"),
    Row("api:snooze", {"site admin", "cluster admin", "cluster editor"}, other_finding, "post", snooze),
    Row("api:job", "cluster", job),
    Row("api:job-cancel", "admin", job, "post"),
    Row("api:me", "user", method="patch", data={"email": "me@example.test"}),
    Row("api:password", "user", method="put", data=PASSWORDS, status=400),  # nobody here has one
    Row("api:tokens", "user", method="post", data={"name": "ci"}),
    Row("api:token", "site", lambda world: {"pk": world.api_token.pk}, "delete"),
]
