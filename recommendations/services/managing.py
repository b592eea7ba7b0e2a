"""Listing, saving and removing services, for pages and endpoints alike."""

import re

import msgspec
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.kube.pods import Ref
from monitoring.models import Cluster, User, Workload
from recommendations.actions import audit
from recommendations.actions.ending import close
from recommendations.models import Action, ActionStep, Recommendation, Service
from recommendations.planners.services.planner import ServiceLoad
from recommendations.services import PLANNER
from recommendations.services.definition import ServiceSpec

_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")


class ServiceView(msgspec.Struct, frozen=True):
    name: str
    definition: ServiceSpec
    quiesced: bool
    load: ServiceLoad | None  # as of the last poll


class Member(msgspec.Struct, frozen=True):
    namespace: str
    kind: str
    name: str
    replicas: int | None
    ready_pods: int
    cpu_requested_m: int | None
    memory_requested_bytes: int | None
    operator: str


def services_of(user: User, cluster: Cluster) -> list[ServiceView]:
    """Ranked by what quiescing would free: on overloaded nodes first, and then in requests."""
    rows = Recommendation.objects.visible_to(user).filter(cluster=cluster, planner=PLANNER)
    loads = {row.name: row.read(ServiceLoad) for row in rows}
    saving = cluster.actions.filter(kind="quiesce", steps__state__in=ActionStep.WRITTEN)
    quiesced = set(saving.values_list("service", flat=True))
    views = [
        ServiceView(service.name, service.spec, service.pk in quiesced, loads.get(service.name))
        for service in Service.objects.visible_to(user).filter(cluster=cluster)
    ]
    return sorted(views, key=lambda v: (-v.load.relief, -v.load.cpu_requested_m) if v.load else (0, 0))


def service_named(user: User, cluster: Cluster, name: str) -> ServiceView:
    for view in services_of(user, cluster):
        if view.name == name:
            return view
    raise Http404("There is no such service.")


def members_of(user: User, cluster: Cluster, spec: ServiceSpec) -> list[Member]:
    rows = Workload.objects.visible_to(user).filter(cluster=cluster)
    namespaces = filter(spec.reaches, rows.values_list("namespace", flat=True).distinct())
    rows = rows.filter(namespace__in=list(namespaces)).order_by("namespace", "name")
    return [Member(*row) for row in rows.values_list(*Member.__struct_fields__) if spec.covers(Ref(*row[:3]))]


@transaction.atomic
def save(cluster: Cluster, name: str, spec: ServiceSpec, by: User) -> None:
    """A schedule counts from now, so that saving one never quiesces for a time that has passed."""
    if not _NAME.fullmatch(name):
        raise InputError("A service's name is up to 63 lower-case letters, digits and '-'.")
    if not spec.workloads:
        raise InputError("Name at least one workload.")
    cluster.lock()
    service = cluster.services.filter(name=name).first() or Service(cluster=cluster, name=name)
    before, service.definition = service.definition, msgspec.json.decode(msgspec.json.encode(spec))
    if before != service.definition:
        service.schedule_followed_to = timezone.now()
        service.save()
        audit.record_setting(cluster, by, f"Define the service {name}", before, service.definition)
        enqueue(PLANNER, cluster, by=by)


@transaction.atomic
def remove(service: Service, by: User) -> None:
    # Confirmed later, a quiesce would save its counts where no resume finds them.
    for preview in service.actions.filter(confirmed_at=None, finished_at=None):
        close(preview, Action.State.CANCELLED, "Its service was removed, and nothing was changed.")
    if service.saved_steps().exists() or service.actions.filter(state=Action.State.RUNNING).exists():
        raise InputError(
            f"{service.name} is quiesced or being changed. Resume it first, or its counts would be lost."
        )
    audit.record_setting(service.cluster, by, f"Remove the service {service.name}", service.definition, None)
    service.cluster.recommendations.filter(planner=PLANNER, name=service.name).delete()
    service.delete()


def headline(user: User, cluster: Cluster) -> str:
    advised = (view for view in services_of(user, cluster) if view.load and view.load.suggestion)
    return next((f"{view.name} is oversized. {view.load.suggestion}" for view in advised if view.load), "")
