from datetime import timedelta

from django.utils import timezone


def make_idle(cluster, **which):
    """Leaves these runtimes as two days of quiet samples would."""
    now, runtimes = timezone.now(), cluster.runtimes.filter(**which)
    runtimes.update(
        state="idle-by-usage",
        idle_since=now - timedelta(days=2),
        idle_seconds=172_800,
        cpu_used_m=1,
        seen_at=now,
    )
    for runtime in runtimes:
        cluster.findings.update_or_create(
            check_name="idle-runtime", **runtime.ref._asdict(), defaults={"severity": 3, "opened_at": now}
        )
