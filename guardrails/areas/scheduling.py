"""Answers from the scheduling simulator."""

from monitoring.registry import Area, JobKind, MenuItem
from recommendations.planners.loss import check
from recommendations.planners.loss.report import LossReport

JOBS = "recommendations.scheduling.jobs"

AREA = Area(
    checks=[check.CHECK],
    facts={LossReport: f"{JOBS}.loss_fact"},
    jobs=[
        JobKind("rebalance", "Plan a rebalance", f"{JOBS}.rebalance", "plan", after_poll=True),
        JobKind("pending", "Explain Pending pods", f"{JOBS}.pending", "plan", after_poll=True),
        JobKind("loss", "Try losing each node and zone", f"{JOBS}.loss", "plan", after_poll=True),
        JobKind("policies", "Compare scheduling policies", f"{JOBS}.comparison", "plan", after_poll=True),
        JobKind("rebalance-once", "Plan a rebalance with other options", f"{JOBS}.rebalance_once", "plan"),
        JobKind("explain-pod", "Explain where a pod goes", f"{JOBS}.explain_pod", "plan"),
        JobKind("fit", "Try new workloads", f"{JOBS}.fit", "plan"),
    ],
    menu=[
        MenuItem("Pending pods", "pending", "Observe", "cluster"),
        MenuItem("Rebalance", "rebalance", "Advise", "cluster"),
        MenuItem("Will it fit?", "fit", "Plan", "cluster"),
        MenuItem("Node or zone loss", "loss", "Plan", "cluster"),
        MenuItem("Scheduling policies", "policies", "Plan", "cluster"),
    ],
    pages=["recommendations.views.scheduling.urls"],
    api=["recommendations.api.scheduling"],
    demo=["recommendations.scheduling.demo.ask_about_more_workers"],
)
