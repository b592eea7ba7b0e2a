"""Placement plans and partitions."""

from monitoring.registry import Area, JobKind, MenuItem
from recommendations.planners.partitions import checks
from recommendations.planners.partitions.scheme import Partitioning
from recommendations.planners.placement import daemonsets, drift
from recommendations.planners.placement.plan import Plan

LAYOUTS = "recommendations.layouts"

AREA = Area(
    checks=[drift.CHECK, daemonsets.CHECK, checks.OVER_SHARE, checks.OWNER_PENDING],
    facts={Plan: f"{LAYOUTS}.facts.plan", Partitioning: f"{LAYOUTS}.facts.partitioning"},
    jobs=[
        JobKind("placement", "Review placement", f"{LAYOUTS}.jobs.placement", "plan", after_poll=True),
        JobKind("partitions", "Count partitions", f"{LAYOUTS}.jobs.partitions", "plan", after_poll=True),
        JobKind("placement-trial", "Try a placement plan", f"{LAYOUTS}.jobs.placement", "plan"),
        JobKind("partitions-trial", "Try partitions", f"{LAYOUTS}.jobs.partitions", "plan"),
    ],
    menu=[
        MenuItem("Placement", "placement", "Plan", "cluster"),
        MenuItem("Partitions", "partitions", "Plan", "cluster"),
    ],
    pages=["recommendations.views.layouts.urls"],
    api=["recommendations.api.layouts"],
    demo=[f"{LAYOUTS}.demo.add_layouts"],
)
