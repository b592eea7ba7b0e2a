"""Reading and choosing each namespace's profile."""

from dataclasses import dataclass

import msgspec
from django.db import transaction

from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, Job, Namespace, User
from recommendations.models import SizingProfile
from recommendations.planners.rightsize.profiles import DEFAULT_PROFILE, ProfileName
from recommendations.rightsizing import PLANNER


@dataclass(frozen=True)
class NamespaceProfile:
    namespace: str
    profile: ProfileName


def chosen_profiles(cluster: Cluster) -> dict[str, ProfileName]:
    return msgspec.convert(
        dict(SizingProfile.objects.filter(cluster=cluster).values_list("namespace", "profile")),
        dict[str, ProfileName],
    )


def visible_profiles(user: User, cluster: Cluster) -> list[NamespaceProfile]:
    chosen = chosen_profiles(cluster)
    names = (
        Namespace.objects.visible_to(user)
        .filter(cluster=cluster)
        .order_by("name")
        .values_list("name", flat=True)
    )
    return [NamespaceProfile(name, chosen.get(name, DEFAULT_PROFILE)) for name in names]


@transaction.atomic
def choose_profile(cluster: Cluster, namespace: str, profile: ProfileName, *, by: User) -> Job:
    if not Namespace.objects.filter(cluster=cluster, name=namespace).exists():
        raise InputError(f"{cluster.name} has no namespace {namespace}.")
    if profile == DEFAULT_PROFILE:
        SizingProfile.objects.filter(cluster=cluster, namespace=namespace).delete()
    else:
        SizingProfile.objects.update_or_create(
            cluster=cluster, namespace=namespace, defaults={"profile": profile}
        )
    return enqueue(PLANNER, cluster, by=by)
