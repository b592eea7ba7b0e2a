"""Works out each service's load after a poll."""

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.checks import node_overload
from monitoring.collecting import snapshots
from monitoring.collecting.history import histories
from monitoring.jobs.running import Run
from monitoring.kube.pods import Ref
from monitoring.kube.resources import CPU, MEMORY, Resources
from monitoring.models import Cluster
from monitoring.usage.series import Series
from recommendations.models import Recommendation
from recommendations.planners.services.planner import service_load
from recommendations.services import PLANNER

DAYS, LEAST_HOURS = 7, 24


def services_job(run: Run) -> None:
    cluster = run.cluster
    specs = {service.name: service.spec for service in cluster.services.all()}
    if not (specs and cluster.polled_at):
        return
    snapshot = snapshots.latest(cluster)
    members = {
        name: [w.ref for w in snapshot.workloads if spec.covers(w.ref)] for name, spec in specs.items()
    }
    peaks = _peaks(cluster, {ref for refs in members.values() for ref in refs})
    findings = cluster.findings.filter(check_name=node_overload.CHECK.name, resolved_at=None)
    overloaded = set(findings.values_list("name", "aspect"))
    loads = {name: service_load(snapshot, refs, peaks, overloaded) for name, refs in members.items()}
    with transaction.atomic():
        run.confirm()
        cluster.recommendations.filter(planner=PLANNER).delete()
        Recommendation.objects.bulk_create(
            Recommendation(
                cluster=cluster,
                planner=PLANNER,
                name=name,
                status=Recommendation.Status.OPEN if load.suggestion else Recommendation.Status.DECLINED,
                summary=load.suggestion or "It is not known to be large and little used where room is short.",
                payload=msgspec.to_builtins(load),
                inputs_at=snapshot.at,
            )
            for name, load in loads.items()
        )


def _peaks(cluster: Cluster, refs: set[Ref]) -> dict[Ref, Resources]:
    usage = histories(cluster, [Series.of_workload(ref) for ref in refs], cluster.now or timezone.now(), DAYS)
    peaks = {}
    for series, history in usage.items():
        cpu, memory = history.peak(CPU), history.peak(MEMORY)
        if history.covered_hours >= LEAST_HOURS and cpu is not None and memory is not None:
            peaks[series.workload] = {CPU: round(cpu), MEMORY: round(memory)}
    return peaks
