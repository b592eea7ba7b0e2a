from django.utils import timezone

from monitoring.collecting import rollups as stored_rollups
from tests.access import HIDDEN, OWN_NAMESPACE, Row
from tests.recommendations.usage_days import rollups, series
from tests.stored import run_jobs


def prepare(world):
    measured = [series(namespace=OWN_NAMESPACE), series(f"{HIDDEN}-api", namespace=f"{HIDDEN}-team")]
    stored_rollups.store(world.cluster, dict.fromkeys(measured, rollups(500, end=timezone.now())))
    run_jobs("rightsize", "stagger")


def advice(namespace):
    def kwargs(world):
        rows = world.cluster.recommendations.filter(planner="rightsize", namespace=namespace, status="open")
        return {"pk": rows.first().pk}

    return kwargs


CHOICE = {"namespace": OWN_NAMESPACE, "profile": "lean"}
DELAY = {"max_delay_minutes": 10, "time_zone": "UTC"}

ROWS = [
    Row("api:recommendations", "user"),
    Row("rightsizing-profiles", "admin", method="post", data=CHOICE),
    Row("api:rightsizing-profile", "admin", {"namespace": OWN_NAMESPACE}, "put", {"profile": "lean"}),
]
for name in ("rightsizing-advice", "api:rightsizing-advice", "api:recommendation"):
    ROWS += [Row(name, "tenant", advice(OWN_NAMESPACE)), Row(name, "cluster", advice(f"{HIDDEN}-team"))]
for prefix in ("", "api:"):
    ROWS += [
        Row(f"{prefix}rightsizing", "tenant"),
        Row(f"{prefix}rightsizing-profiles", "tenant"),
        Row(f"{prefix}schedules", "cluster"),
        Row(f"{prefix}schedules", "admin", method="post", data=DELAY),
        *(
            Row(f"{prefix}rightsizing-export", "tenant", {"form": form})
            for form in ("patch", "kubectl", "undo", "csv")
        ),
        *(Row(f"{prefix}schedules-export", "cluster", {"form": form}) for form in ("patch", "csv")),
    ]
