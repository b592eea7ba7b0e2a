"""What has happened to containers since they were resized."""

from datetime import datetime, timedelta

import numpy as np
from django.utils import timezone

from monitoring.collecting.history import histories
from monitoring.collecting.oom_kills import kills_in, oom_kills
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from monitoring.usage.history import History
from monitoring.usage.series import HOUR, Field, Series
from recommendations.actions.steps import Write
from recommendations.actions.watch import LONGEST_WATCH_DAYS, RecentResizes, Resized
from recommendations.changes.change import Item
from recommendations.models import ActionStep


def recent_resizes(cluster: Cluster, snapshot: Snapshot) -> RecentResizes:
    now = snapshot.at or timezone.now()
    if not (latest := _latest(cluster, now)):
        return RecentResizes(())
    kills = {series: {kill.at for kill in found} for series, found in oom_kills(cluster).items()}
    for series, kill in kills_in(snapshot.pods):
        kills.setdefault(series, set()).add(kill.at)
    usage = histories(cluster, latest.keys(), now, LONGEST_WATCH_DAYS + 1)
    return RecentResizes(
        [
            Resized(
                series.workload,
                series.container,
                action,
                at,
                sum(killed > at for killed in kills.get(series, ())),
                *_throttling(usage[series], at),
            )
            for series, (action, at) in latest.items()
        ]
    )


def _latest(cluster: Cluster, now: datetime) -> dict[Series, tuple[int, datetime]]:
    rows = ActionStep.objects.filter(
        action__cluster=cluster,
        action__kind="rightsize",
        state=ActionStep.State.DONE,
        finished_at__gte=now - timedelta(days=LONGEST_WATCH_DAYS),
    )
    return {
        Series.of_container(step.subject, part.name): (row.action_id, row.finished_at)
        for row in rows.order_by("finished_at")
        if isinstance(step := row.step, Write) and row.finished_at
        for edit in step.change.edits
        for part in edit.path
        if isinstance(part, Item)
    }


def _throttling(history: History, at: datetime) -> tuple[float | None, float | None]:
    """The worst hour of the day before, and the worst since. The hour of the rollout is in neither."""
    hour, shares = int((at - history.start).total_seconds()) // HOUR, history.hourly(Field.THROTTLED)
    before, since = (
        float(np.nanmax(part)) if np.isfinite(part).any() else None
        for part in (shares[max(hour - 24, 0) : hour], shares[hour + 1 :])
    )
    return before, since
