"""Reading and changing a cluster's placement plan and partitions, for pages and endpoints alike."""

import io
import zipfile

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from monitoring.checks.phrases import listing
from monitoring.errors import InputError
from monitoring.jobs.queue import ask, enqueue
from monitoring.kube.codec import pack
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Job, Node, User
from monitoring.sources.dumps import read_manifests
from recommendations.models import Layout
from recommendations.planners.partitions.scheme import read_scheme
from recommendations.planners.placement.kustomize import Files
from recommendations.planners.placement.plan import read_plan


def _visible(user: User, cluster: Cluster, kind: str) -> QuerySet[Layout]:
    return Layout.objects.visible_to(user).filter(cluster=cluster, kind=kind)


def layout_of(user: User, cluster: Cluster, kind: str) -> Layout | None:
    return _visible(user, cluster, kind).defer("files", "manifests").first()


def has_manifests(user: User, cluster: Cluster) -> bool:
    return _visible(user, cluster, "placement").exclude(manifests=None).exists()


def check(cluster: Cluster, kind: str, text: str) -> None:
    if kind == "placement":
        read_plan(text, "The plan")
        return
    scheme = read_scheme(text, "The partitions")
    if refused := scheme.why_refused(list(Node.objects.filter(cluster=cluster, virtual=False))):
        raise InputError(f"The partitions: {refused}")
    tenants = list(cluster.tenants.values_list("name", flat=True))
    if unknown := sorted({name for p in scheme.partitions for name in p.shares} - set(tenants)):
        known = f"it has {listing(tenants, 20)}" if tenants else "add its tenants first"
        raise InputError(f"The partitions: the cluster has no tenant named {unknown[0][:80]}; {known}")


@transaction.atomic
def save(cluster: Cluster, kind: str, text: str, by: User, manifests: str | None = None) -> None:
    """`manifests` of None keeps those supplied before, and blank text forgets them."""
    check(cluster, kind, text)
    fields: dict[str, object] = {"text": text, "files": None, "updated_at": timezone.now()}
    if manifests is not None:
        fields["manifests"] = _packed(manifests) if manifests.strip() else None
    Layout.objects.update_or_create(cluster=cluster, kind=kind, defaults=fields)
    _work_out(cluster, kind, by)


def _packed(manifests: str) -> bytes:
    return pack(Snapshot(workloads=read_manifests(manifests, "The manifests").workloads))


@transaction.atomic
def remove(cluster: Cluster, kind: str, by: User) -> None:
    Layout.objects.filter(cluster=cluster, kind=kind).delete()
    _work_out(cluster, kind, by)


def _work_out(cluster: Cluster, kind: str, by: User) -> None:
    if cluster.polled_at:
        # The partitions' patches include the plan's.
        for job in dict.fromkeys((kind, "partitions", "recheck")):
            enqueue(job, cluster, by=by)


def ask_trial(cluster: Cluster, kind: str, text: str, by: User) -> Job:
    """Works out what this text would give, and saves nothing."""
    check(cluster, kind, text)
    return ask(f"{kind}-trial", cluster, {"text": text}, by=by)


def files_of(user: User, cluster: Cluster, kind: str) -> Files:
    files: Files = _visible(user, cluster, kind).values_list("files", flat=True).first() or {}
    return dict(
        sorted(files.items(), key=lambda item: (item[0] != "nodes.sh", item[0].startswith(kind), item[0]))
    )


def archive_response(user: User, cluster: Cluster, kind: str) -> HttpResponse:
    if not (files := files_of(user, cluster, kind)):
        raise Http404(
            "Nothing has been generated: nothing is saved, the job is yet to end, or it found errors."
        )
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, text in files.items():
            opened.writestr(name, text)
    disposition = content_disposition_header(True, f"{cluster.name}-{kind}.zip") or ""
    return HttpResponse(archive.getvalue(), "application/zip", headers={"Content-Disposition": disposition})
