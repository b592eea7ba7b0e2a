"""Plans after each poll."""

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting import snapshots
from monitoring.jobs.running import Run
from recommendations.models import Recommendation
from recommendations.planners.stagger.check import CHECK
from recommendations.planners.stagger.plan import StaggerPlan
from recommendations.planners.stagger.planner import stagger
from recommendations.schedules import PLANNER


def stagger_job(run: Run) -> dict[str, int]:
    cluster = run.cluster
    snapshot = snapshots.latest(cluster)
    stored = cluster.recommendations.filter(planner=PLANNER).first()
    previous = stored.read(StaggerPlan) if stored else None
    plan = stagger(snapshot, snapshot.at or timezone.now(), cluster.settings_of(CHECK), previous)
    status = Recommendation.Status.DONE if plan.is_applied else Recommendation.Status.DECLINED
    fields = {
        "status": Recommendation.Status.OPEN if plan.changes else status,
        "summary": plan.summary,
        "payload": msgspec.json.decode(msgspec.json.encode(plan)),
        "inputs_at": snapshot.at,
        "updated_at": timezone.now(),
    }
    with transaction.atomic():
        run.confirm()
        cluster.recommendations.update_or_create(planner=PLANNER, defaults=fields)
    return {"moved": len(plan.changes)}
