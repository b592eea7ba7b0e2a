"""Mail and other notifications."""

from datetime import timedelta

from monitoring.registry import Area, JobKind, MenuItem

AREA = Area(
    jobs=[
        JobKind(
            "digest",
            "Send the daily digests",
            "monitoring.alerts.daily.send_due",
            "notify",
            every=timedelta(minutes=10),
        ),
        JobKind("digest-copy", "Send a copy of the digest", "monitoring.alerts.daily.send_copy", "notify"),
    ],
    menu=[MenuItem("Daily digest", "digest", "Site")],
    pages=["monitoring.alerts.pages"],
    api=["monitoring.alerts.api"],
)
