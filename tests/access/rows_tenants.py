from datetime import timedelta

from django.utils import timezone

from monitoring.jobs.queue import enqueue
from tests.access import HIDDEN, OWN_NAMESPACE, Row
from tests.recommendations.tenants.past import store_past
from tests.stored import run_jobs

MONTH = {"month": f"{timezone.now() - timedelta(days=1):%Y-%m}"}
OWN, OTHER = {"name": OWN_NAMESPACE}, {"name": f"{HIDDEN}-team"}
NEW = {"name": "new", "selector": "team=new"}


def prepare(world):
    store_past(world.cluster, {OWN_NAMESPACE: (1000, 500), f"{HIDDEN}-team": (2000, 500)}, days=3)
    enqueue("tenants", world.cluster)
    assert [job.error for job in run_jobs("tenants")] == [""]


ROWS = [
    Row("tenant-add", "admin"),
    Row("tenant-add", "admin", method="post", data=NEW | {"form": "tenant"}, status=302),
    Row("tenant-edit", "admin", OWN),
    Row("tenant-edit", "admin", OWN, "post", {"form": "remove"}, status=302),
    Row("api:tenants", "admin", method="post", data=NEW),
    Row("api:tenants-by-label", "admin", method="post", data={"label": "team"}, status=400),
    Row("api:tenant", "admin", OWN, "patch", {"namespaces": ["*"]}),
    Row("api:tenant", "admin", OWN, "delete"),
]
for name in ("tenant", "api:tenant", "api:tenant-week", "api:tenant-forecast"):
    ROWS += [Row(name, "tenant", OWN), Row(name, "cluster", OTHER)]
for prefix in ("", "api:"):
    ROWS += [
        *(Row(f"{prefix}{name}", "tenant") for name in ("tenants", "statements", "quotas")),
        Row(f"{prefix}statement", "tenant", MONTH),
        Row(f"{prefix}statement", "admin", MONTH, "post"),
        Row(f"{prefix}statement-csv", "tenant", MONTH),
        Row(f"{prefix}quota", "tenant", {"namespace": OWN_NAMESPACE}, data={"preset": "small"}),
        Row(f"{prefix}quota", "cluster", {"namespace": f"{HIDDEN}-team"}),
        Row(f"{prefix}quotas-export", "tenant", {"form": "csv"}),
        Row(f"{prefix}quotas-export", "cluster", {"form": "patch"}, data={"namespace": f"{HIDDEN}-team"}),
    ]
