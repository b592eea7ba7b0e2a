"""Plans after each poll, from stored history alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.checks import limit_ratio
from monitoring.checks.base import Subject
from monitoring.checks.exemptions import Exemptions
from monitoring.collecting import snapshots
from monitoring.collecting.history import container_histories
from monitoring.collecting.oom_kills import oom_kills
from monitoring.jobs.running import Run
from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from monitoring.models.bulk import insert_rows, update_rows
from monitoring.usage.history import History
from monitoring.usage.series import OomKill, Series
from recommendations.models import Recommendation
from recommendations.planners.rightsize.advice import SIZED, Advice, Needs
from recommendations.planners.rightsize.demand import Evidence, evidence_of
from recommendations.planners.rightsize.planner import Inputs, rightsize
from recommendations.planners.rightsize.profiles import ProfileName
from recommendations.rightsizing import PLANNER
from recommendations.rightsizing.profiles import chosen_profiles
from recommendations.rightsizing.reading import monthly_worth

_IDENTITY = ("namespace", "kind", "name", "aspect")
_RESULT = (
    *("status", "summary", "payload", "cpu_freed_m", "memory_freed_bytes", "worth_usd_per_month"),
    *("inputs_at", "updated_at"),
)
_DELETE_BATCH = 500


def rightsize_job(run: Run) -> dict[str, int]:
    cluster = run.cluster
    run.progress(0.05, "Reading history")
    # First, so that folding an hour is over before the snapshot is in memory.
    histories = container_histories(cluster, cluster.now or timezone.now())
    snapshot = snapshots.latest(cluster)
    kills = oom_kills(cluster)
    inputs = Inputs(
        snapshot,
        _evidence(histories, snapshot, kills),
        _guardrail(cluster, snapshot),
        chosen_profiles(cluster),
        _needs(cluster),
        kills,
    )
    run.progress(0.6, "Sizing containers")
    advice = list(rightsize(inputs))
    with transaction.atomic():
        run.confirm()
        _store(cluster, advice, snapshot.at)
    return {"containers": len(advice)}


def _evidence(
    histories: Iterable[tuple[Series, History]], snapshot: Snapshot, kills: Mapping[Series, Sequence[OomKill]]
) -> dict[Series, Evidence]:
    return {
        series: evidence
        for series, history in histories
        if series.workload in snapshot.workload_by_ref
        and (evidence := evidence_of(history, kills.get(series, ())))
    }


def _guardrail(cluster: Cluster, snapshot: Snapshot) -> Callable[[Ref], Mapping[str, float]]:
    settings = cluster.settings_of(limit_ratio.CHECK)
    ratios = {resource: settings.ratio_for(resource) for resource in SIZED if settings.enabled}
    exemptions = Exemptions(snapshot, settings)
    return lambda workload: {} if exemptions.cover(Subject(*workload)) else ratios


def _needs(cluster: Cluster) -> dict[tuple[Series, ProfileName], Needs]:
    rows = cluster.recommendations.filter(planner=PLANNER)
    return {
        (Series("container", *identity), profile): msgspec.convert(needs, Needs)
        for *identity, profile, needs in rows.values_list(*_IDENTITY, "payload__profile", "payload__needs")
        if needs
    }


def _store(cluster: Cluster, advice: Sequence[Advice], inputs_at: datetime | None) -> None:
    """Rows keep their ids, so that links to them last."""
    stored = cluster.recommendations.filter(planner=PLANNER)
    ids = {tuple(identity): pk for pk, *identity in stored.values_list("pk", *_IDENTITY)}
    now = timezone.now()
    changed, new = [], []
    for item in advice:
        identity, result = (*item.workload, item.container), (*_result(cluster, item), inputs_at, now)
        if identity in ids:
            changed.append((*result, ids.pop(identity)))
        else:
            new.append((cluster.pk, PLANNER, *identity, *result))
    update_rows(Recommendation, _RESULT, changed)
    insert_rows(Recommendation, ("cluster", "planner", *_IDENTITY, *_RESULT), new)
    gone = list(ids.values())
    for start in range(0, len(gone), _DELETE_BATCH):
        stored.filter(pk__in=gone[start : start + _DELETE_BATCH]).delete()


def _result(cluster: Cluster, advice: Advice) -> tuple[object, ...]:
    if advice.advised is None:
        return Recommendation.Status.DECLINED.value, advice.summary, advice, None, None, None
    status = Recommendation.Status.DONE if advice.is_met else Recommendation.Status.OPEN
    option = advice.advised
    return (
        status.value,
        advice.summary,
        advice,
        option.cpu_freed_m,
        option.memory_freed_bytes,
        monthly_worth(cluster, option),
    )
