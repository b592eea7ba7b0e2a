"""Advice on requests and limits, and on when scheduled jobs run."""

from monitoring.registry import Area, JobKind, MenuItem
from recommendations import rightsizing, schedules
from recommendations.planners.stagger import check as pile_up

AREA = Area(
    checks=[pile_up.CHECK],
    jobs=[
        JobKind(
            rightsizing.PLANNER,
            "Right-size",
            "recommendations.rightsizing.job.rightsize_job",
            "plan",
            after_poll=True,
        ),
        JobKind(
            schedules.PLANNER,
            "Stagger schedules",
            "recommendations.schedules.job.stagger_job",
            "plan",
            after_poll=True,
        ),
    ],
    menu=[
        MenuItem("Right-sizing", "rightsizing", "Advise"),
        MenuItem("Scheduled jobs", "schedules", "Advise", audience="cluster"),
    ],
    pages=["recommendations.views.rightsizing", "recommendations.views.schedules"],
    api=[
        "recommendations.api.recommendations",
        "recommendations.api.rightsizing",
        "recommendations.api.schedules",
    ],
)
