"""What the schedules page and its endpoints call."""

from django.db import transaction
from django.http import HttpResponseBase

from monitoring.collecting.clusters import configure_check
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, Job, User
from monitoring.web.spreadsheets import csv_response
from recommendations.downloads import changes_response
from recommendations.models import Recommendation
from recommendations.planners.stagger.check import CHECK
from recommendations.planners.stagger.plan import CATCH_UP_WARNING, PileUpSettings, StaggerPlan
from recommendations.schedules import PLANNER

_COLUMNS = (
    *("schedule", "time_zone", "new_schedule", "delay_minutes"),
    *("cpu_m", "memory_bytes", "run_minutes", "in_peak", "note"),
)


def stored_plan(user: User, cluster: Cluster) -> StaggerPlan:
    row = Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=PLANNER).first()
    if row is None:
        return StaggerPlan(
            [], cluster.settings_of(CHECK).max_delay_minutes, declined="No plan has been made yet."
        )
    return row.read(StaggerPlan)


@transaction.atomic
def replan(cluster: Cluster, settings: PileUpSettings, *, by: User) -> Job:
    configure_check(cluster, CHECK, settings, by=by)
    return enqueue(PLANNER, cluster, by=by)


def export(user: User, cluster: Cluster, form: str) -> HttpResponseBase:
    plan, filename = stored_plan(user, cluster), f"{cluster.name}-schedules"
    if form != "csv":
        return changes_response(plan.changes, filename, form, CATCH_UP_WARNING if plan.changes else "")
    rows = [
        [job.workload.namespace, job.workload.name, *(getattr(job, c) for c in _COLUMNS)] for job in plan.jobs
    ]
    return csv_response(f"{filename}.csv", [["namespace", "name", *_COLUMNS], *rows])
