"""Reading and changing a cluster's scheduling settings."""

import msgspec
from django.db import transaction

from monitoring.jobs.queue import enqueue
from monitoring.models import Cluster, User
from monitoring.registry import job_kinds
from recommendations.models import SchedulingSettings
from recommendations.planners.rebalance.plan import RebalanceOptions
from recommendations.scheduler.policies import DEFAULT_CHOICES, Choices, Policies, chosen


def _stored(cluster: Cluster) -> SchedulingSettings:
    return SchedulingSettings.objects.filter(cluster=cluster).first() or SchedulingSettings(cluster=cluster)


def choices_of(cluster: Cluster) -> Choices:
    return DEFAULT_CHOICES | msgspec.convert(_stored(cluster).policies, Choices)


def policies_of(cluster: Cluster) -> Policies:
    return chosen(choices_of(cluster))


def rebalance_options_of(cluster: Cluster) -> RebalanceOptions:
    return msgspec.convert(_stored(cluster).rebalance, RebalanceOptions)


@transaction.atomic
def set_policies(cluster: Cluster, choices: Choices, by: User) -> None:
    """Every planner may depend on them, so all run again."""
    SchedulingSettings.objects.update_or_create(
        cluster=cluster, defaults={"policies": msgspec.to_builtins(choices)}
    )
    for kind in job_kinds().values():
        if kind.after_poll and kind.queue == "plan" and cluster.polled_at:
            enqueue(kind.name, cluster, by=by if kind.name == "policies" else None)


@transaction.atomic
def set_rebalance_options(cluster: Cluster, options: RebalanceOptions, by: User) -> None:
    """Pods come and go, so those allowed by name are not kept."""
    kept = msgspec.to_builtins(msgspec.structs.replace(options, allow_pods=()))
    SchedulingSettings.objects.update_or_create(cluster=cluster, defaults={"rebalance": kept})
    enqueue("rebalance", cluster, by=by)
