"""Pages, jobs and commands, timed on one cluster that has been running for 30 days."""

CLUSTER = "measured"
USER = "admin"
