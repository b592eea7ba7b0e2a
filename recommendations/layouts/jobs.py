"""The jobs that hold a plan or partitions against the latest snapshot. A trial brings its own text."""

from django.db import transaction

from monitoring.collecting import snapshots
from monitoring.jobs.running import Run
from monitoring.kube.codec import unpack
from monitoring.kube.snapshot import Snapshot
from recommendations.layouts.facts import partitioning_of, plan
from recommendations.models import Layout
from recommendations.planners.partitions.planner import account
from recommendations.planners.partitions.report import PartitionReport
from recommendations.planners.placement.kustomize import Files
from recommendations.planners.placement.outcome import with_manifests
from recommendations.planners.placement.plan import read_plan
from recommendations.planners.placement.planner import review
from recommendations.planners.placement.report import Review
from recommendations.scheduling.answers import Dated
from recommendations.scheduling.settings import policies_of


def _input(run: Run, kind: str) -> tuple[Layout | None, str]:
    layout = Layout.objects.filter(cluster=run.cluster, kind=kind).defer("files", "manifests").first()
    return layout, run.arguments.get("text") or (layout.text if layout else "")


def _snapshot(run: Run) -> Snapshot:
    """With the manifests that were supplied with the placement plan."""
    layouts = Layout.objects.filter(cluster=run.cluster, kind=Layout.Kind.PLACEMENT)
    packed = layouts.values_list("manifests", flat=True).first()
    return with_manifests(snapshots.latest(run.cluster), unpack(bytes(packed)) if packed else None)


def _keep(run: Run, layout: Layout | None, files: Files) -> None:
    """Unless it was saved again meanwhile, in which case the job runs once more."""
    if layout and "text" not in run.arguments:
        with transaction.atomic():
            run.confirm()
            Layout.objects.filter(pk=layout.pk, updated_at=layout.updated_at).update(files=files)


def placement(run: Run) -> Dated[Review]:
    layout, text = _input(run, "placement")
    run.progress(0.1, "Opening the snapshot")
    snapshot = _snapshot(run)
    run.progress(0.4, "Simulating the scheduler")
    reviewed, files = review(
        snapshot, read_plan(text, "The plan") if text else None, policies_of(run.cluster)
    )
    _keep(run, layout, files)
    return Dated(reviewed, snapshot.at)


def partitions(run: Run) -> Dated[PartitionReport]:
    layout, text = _input(run, "partitions")
    if not text:
        return Dated(PartitionReport("Every node is in default."), run.cluster.polled_at)
    run.progress(0.1, "Opening the snapshot")
    snapshot = _snapshot(run)
    run.progress(0.4, "Simulating the scheduler")
    partitioning = partitioning_of(run.cluster, snapshot, text)
    report, files = account(snapshot, partitioning, policies_of(run.cluster), plan(run.cluster, snapshot))
    _keep(run, layout, files)
    return Dated(report, snapshot.at)
