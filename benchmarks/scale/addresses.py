"""A path for every URL pattern that answers GET, naming the largest things that a user may see."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from django.core import signing
from django.db import connection, transaction
from django.db.models import Count, F, IntegerField, JSONField, QuerySet, TextField, Value
from django.db.models.functions import Cast, Concat, Length
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from benchmarks.scale.storage import copy_rows
from monitoring import models as stored
from monitoring.alerts import channels, rules
from monitoring.alerts.recipients import unsubscribe_link
from monitoring.jobs.queue import ask
from monitoring.jobs.running import execute
from monitoring.models import Cluster, User
from monitoring.sources.prometheus import config as prometheus
from recommendations import models as advised
from recommendations.actions import gate
from recommendations.actions.requests import Rightsize
from recommendations.rightscaling import experiments
from recommendations.rightscaling.setups import Setup

NOWHERE = "http://127.0.0.1:1/"  # never contacted
Arguments = dict[str, Any]
NO_GET = {"oidc", "openid_connect_callback", "logout"}  # steps of signing in and out
FORMS = {"action": "kubectl", "rightscaling": "terraform", "experiment": "terraform", "new": "terraform"}


def patterns(
    found: Any = None, prefix: str = "", outer: frozenset[str] = frozenset()
) -> Iterator[tuple[str, frozenset[str]]]:
    """The name and the parameters of each."""
    for pattern in get_resolver().url_patterns if found is None else found:
        parameters = outer | set(pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else prefix
            yield from patterns(pattern.url_patterns, inner, parameters)
        elif (view := getattr(pattern.callback, "cls", None)) is None or hasattr(view, "get"):
            yield prefix + pattern.name, parameters


@transaction.atomic
def add_what_is_missing(cluster: Cluster, admin: User) -> None:
    """Rows that a dump doesn't bring."""
    hook = {"name": "timed", "kind": "webhook", "url": NOWHERE, "time_zone": "UTC"}
    channels.save(hook)
    rules.save({"name": "timed", "severity": "info", "users": [admin.username], "channels": ["timed"]})
    stored.GroupRole.objects.create(group="timed", cluster=cluster, role="viewer")
    ask("import", None, {"name": "timed"}, by=admin)
    ask("test-connection", None, by=admin)
    ask("test-prometheus", cluster, by=admin)
    stored.Source.configure(cluster, prometheus.KIND, prometheus.checked(NOWHERE))
    if not cluster.services.exists():
        cluster.services.create(name="timed", definition={"workloads": ["*/*"]})
    if not cluster.runtimes.exists():
        _add_runtimes(cluster)
    plan = cluster.recommendations.filter(planner="rightscale").values_list("payload", flat=True).first()
    for planned in (cluster, None):  # the hourly plan stands in for an experiment's
        job = experiments.queue(planned, "timed", Setup(), admin)
        stored.Job.objects.filter(pk=job.pk).update(due_at=None, result=plan or None)
    if not cluster.actions.exists() and cluster.origin != Cluster.Origin.LIVE:  # a preview would contact it
        execute(gate.propose(admin, cluster, Rightsize()).job_id)


def _add_runtimes(cluster: Cluster) -> None:
    """One pod in twenty passes for an idle notebook."""
    pods = stored.Pod.objects.filter(cluster=cluster).values("namespace", "name")
    idle = {"platform": "jupyterhub", "state": "idle", "warning_seconds": 3600, "limit_seconds": 7200}
    held = {"cpu_requested_m": 1000, "memory_requested_bytes": 2**30, "gpus": 0, "activity": b"\x80"}
    stored.Runtime.objects.bulk_create(
        stored.Runtime(cluster=cluster, kind="Pod", pods=[pod["name"]], idle_seconds=n, **pod, **idle, **held)
        for n, pod in enumerate(list(pods)[::20])
    )


def add_copies(cluster: Cluster, copies: int) -> None:
    """With the rows that pages about the whole fleet read."""
    sources = [stored.Finding.objects.with_status("open"), stored.Node.objects, stored.Tenant.objects]
    for number in range(copies):
        copy = Cluster.objects.create(name=f"copy-{number}", polled_at=timezone.now())
        for rows in (*sources, stored.Namespace.objects):
            untied = {"tenant": Cast(Value(None), IntegerField())}
            copy_rows(rows.filter(cluster=cluster), cluster=Value(copy.pk), **untied)
        key = Concat("key", Value(f"-{number}"))
        no_result = Cast(Value(None), JSONField())
        copy_rows(cluster.jobs.filter(once=False), cluster=Value(copy.pk), key=key, result=no_result)
    if copies and connection.vendor == "postgresql":  # as autovacuum would
        connection.cursor().execute("ANALYZE")


def tenant_viewer(cluster: Cluster) -> User:
    """Of the tenant with the most namespaces."""
    tenant = cluster.tenants.annotate(size=Count("members")).order_by("size").last()
    if tenant is None:
        raise SystemExit(f"{cluster} has no tenant.")
    viewer = User.objects.create_user("timed-viewer", "viewer@example.test")
    viewer.grants.create(cluster=cluster, tenant=tenant, role="viewer")
    return viewer


def _largest(rows: QuerySet[Any], by: Any = "pk", **fields: str) -> Arguments | None:
    """`fields` name the column for each of the URL's parameters."""
    fields = fields or {"pk": "pk"}
    size = F(by) if isinstance(by, str) else by
    row = rows.annotate(size=size).order_by(F("size").desc(nulls_last=True)).values(*fields.values()).first()
    return row and {parameter: row[column] for parameter, column in fields.items()}


def _subjects(user: User, cluster: Cluster) -> dict[str, Arguments | None]:
    """By the names of the patterns that take them."""

    def own(model: Any) -> QuerySet[Any]:
        return model.objects.visible_to(user).filter(cluster=cluster)

    def job(kind: str, **where: Any) -> Arguments | None:
        return _largest(stored.Job.objects.filter(kind=kind, **where))

    def length(field: str) -> Length:
        return Length(Cast(field, TextField()))

    advice, runtime = own(advised.Recommendation), own(stored.Runtime).first()
    month = own(advised.Statement).values_list("month", flat=True).last()
    return {
        "finding": _largest(own(stored.Finding).with_status("open"), "harm"),
        "node": _largest(own(stored.Node), "pods", name="name"),
        "namespace": _largest(own(stored.Namespace), "pods", name="name"),
        "quota": _largest(advice.filter(planner="quota"), length("payload"), namespace="namespace"),
        "workload": _largest(own(stored.Workload), "pods", namespace="namespace", kind="kind", name="name"),
        "recommendation": _largest(advice.exclude(planner="rightsize"), length("payload")),
        "rightsizing-advice": _largest(advice.filter(planner="rightsize"), "worth_usd_per_month"),
        "tenant tenant-edit tenant-week tenant-forecast": _largest(
            own(stored.Tenant), Count("members"), name="name"
        ),
        "statement statement-csv": month and {"month": f"{month:%Y-%m}"},
        "action action-export": _largest(own(advised.Action), Count("steps")),
        "service service-workloads": _largest(own(advised.Service), name="name"),
        "scenario": _largest(own(advised.Scenario), name="name"),
        "price-list": _largest(advised.PriceList.objects.all(), "types", name="name"),
        "experiment experiment-export": job("experiment", cluster=cluster),
        "new-cluster-plan new-cluster-plan-export": job("experiment", cluster=None),
        "job": _largest(own(stored.Job), length("result")),
        "job-progress cluster-import": job("import"),
        "connection-test": job("test-connection"),
        "prometheus-test": job("test-prometheus", cluster=cluster),
        "check": {"check": "limit-ratio"},
        "check-settings": {"name": "limit-ratio"},
        "user": {"pk": user.pk},
        "user-tokens": {"user": user.pk},
        "alert-rule alert-rule-message": _largest(stored.AlertRule.objects.all()),
        "channel": _largest(stored.Channel.objects.all()),
        "token-revoke subscription group-remove grant-remove": {"pk": 1},
        "unsubscribe": {"token": unsubscribe_link(stored.Subscription(user=user)).split("/")[-2]},
        "keep-running": runtime
        and {"token": signing.dumps([runtime.pk, cluster.pk, *runtime.ref], salt="keep-running")},
    }


def _queries(subjects: dict[str, Arguments | None]) -> dict[str, list[Arguments]]:
    """What a pattern needs in its query, and hard requests that no page links to."""
    namespace = {"namespace": (subjects["namespace"] or {}).get("name", "")}
    compared = {
        "api:experiment-comparison": "experiment",
        "api:new-cluster-plan-comparison": "new-cluster-plan",
    }
    queries: dict[str, list[Arguments]] = {
        "api:history": [{"days": 30}, {"days": 430}, namespace | {"days": 30}],
        "api:week": [{}, namespace],
        "api:pods": [{}, {"ordering": "-cpu_used_m"}, {"q": "a e", "ordering": "name"}, {"page_size": 1000}],
        "api:findings": [{}, {"status": "all", "ordering": "name"}, namespace],
        "api:nodes": [{}, {"ordering": "-cpu_used_share"}],
        "api:containers": [{}, {"min_ratio": 2, "ordering": "-memory_ratio"}],
        "findings": [{}, {"status": "all"}, {"status": "resolved"}, {"severity": "warning"}],
        "ratios": [{}, {"min_ratio": 2}, {"lacks": "memory-limit"}],
        "action": [{}, {"progress": ""}],
    }
    for name, subject in compared.items():
        queries[name] = [{"id": (subjects[subject] or {}).get("pk", 0)}]
    return queries


def addresses(user: User, cluster: Cluster) -> Iterator[tuple[str, str | None]]:
    """Each pattern's name with a path, or with None if there is nothing stored for it to name."""
    subjects = {name: found for names, found in _subjects(user, cluster).items() for name in names.split()}
    queries = _queries(subjects)
    for name, parameters in patterns():
        if name in NO_GET:
            continue
        bare = name.removeprefix("api:")
        known = {"cluster": cluster.name, "form": FORMS.get(bare.split("-")[0], "patch")}
        known |= subjects.get(bare) or {}
        if not parameters <= known.keys():
            yield name, None
            continue
        path = reverse(name, kwargs={parameter: known[parameter] for parameter in parameters})
        for query in queries.get(name, [{}]):
            yield name, f"{path}?{urlencode(query)}" if query else path
