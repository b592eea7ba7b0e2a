"""Carrying out the advice, and the services that are scaled and quiesced."""

from datetime import timedelta

from django.conf import settings

from monitoring.registry import Area, JobKind, MenuItem
from recommendations import actions, services
from recommendations.actions import watch

CODE = "recommendations.actions"

AREA = Area(
    checks=[watch.CHECK],
    facts={watch.RecentResizes: f"{CODE}.resizes.recent_resizes"},
    jobs=[
        JobKind(actions.PREVIEW_JOB, "Preview an action", f"{CODE}.preview.preview_job", "act"),
        JobKind(
            actions.RUN_JOB,
            "Run an action",
            f"{CODE}.running.run_job",
            "act",
            timedelta(hours=6),
            at_once=settings.ACTIONS_AT_ONCE,
        ),
        JobKind(actions.UNCORDON_JOB, "Lift a cordon", f"{CODE}.cordons.lift_forgotten", "act"),
        # Not on `act`, where long runs could keep it waiting.
        JobKind(
            actions.TEND_JOB,
            "Follow schedules and warn owners",
            f"{CODE}.tending.tend",
            "notify",
            every=timedelta(minutes=1),
        ),
        JobKind(
            services.PLANNER,
            "Measure services",
            "recommendations.services.job.services_job",
            "plan",
            after_poll=True,
        ),
    ],
    menu=[
        MenuItem("Services", "services", "Advise", "cluster"),
        MenuItem("Actions", "actions", "Manage"),
        MenuItem("Audit log", "audit", "Manage"),
    ],
    headlines={"services": "recommendations.services.managing.headline"},
    pages=["recommendations.views.actions.urls"],
    api=["recommendations.api.actions"],
    demo=["recommendations.services.demo.add_services"],
)
