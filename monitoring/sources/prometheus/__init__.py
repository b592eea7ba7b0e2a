"""Prometheus, and the stores that share its query API: Thanos, Mimir and OpenShift's querier."""
