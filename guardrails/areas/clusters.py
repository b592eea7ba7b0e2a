"""Connecting and polling clusters."""

from datetime import timedelta

from monitoring.registry import Area, JobKind

AREA = Area(
    jobs=[
        JobKind(
            "poll",
            "Poll",
            "monitoring.collecting.polling.poll_job",
            "collect",
            every_for=lambda cluster: cluster.poll_interval,
        ),
        JobKind("import", "Import a dump", "monitoring.collecting.importing.import_job", "collect"),
        JobKind(
            "test-connection",
            "Test the connection",
            "monitoring.collecting.clusters.connection_test_job",
            "collect",
            deadline=timedelta(minutes=2),
        ),
        JobKind(
            "slow-checks",
            "Run the slow checks",
            "monitoring.collecting.judging.run_slow_checks",
            "plan",
            after_poll=True,
        ),
        JobKind("recheck", "Run the checks again", "monitoring.collecting.judging.recheck", "plan"),
        JobKind(
            "clean-up",
            "Clean up",
            "monitoring.collecting.housekeeping.clean_up",
            "plan",
            every=timedelta(days=1),
        ),
    ],
)
