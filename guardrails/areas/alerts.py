"""Alerts and digests."""

from datetime import timedelta

from monitoring.registry import Area, JobKind, MenuItem

AREA = Area(
    jobs=[
        JobKind(
            "alerts",
            "Send alerts and digests",
            "monitoring.alerts.sending.send_due",
            "notify",
            every=timedelta(minutes=1),
        ),
        JobKind("alert-test", "Send a test message", "monitoring.alerts.trials.send_job", "notify"),
    ],
    menu=[
        MenuItem("Alerts", "cluster-alerts", "Manage", "admin"),
        MenuItem("All alerts", "alerts", "Site", "admin"),
    ],
    pages=["monitoring.alerts.pages", "monitoring.alerts.own_pages"],
    api=["monitoring.alerts.api"],
    demo=["monitoring.alerts.rules.add_demo_rule"],
)
