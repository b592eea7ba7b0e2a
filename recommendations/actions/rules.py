"""The switch and the limits that a cluster's actions run under."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

import msgspec
from django.db import transaction
from django.utils import timezone
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.kube.policies import is_system
from monitoring.models import Cluster, User
from recommendations.actions import audit
from recommendations.models import ActionSettings

OWN_NAMESPACE = "cluster-guardrails"
Patterns = tuple[Annotated[str, Meta(max_length=63)], ...]


class Rules(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: Annotated[
        bool, Meta(title="Let actions write to this cluster", description="Needs deploy/rbac-actions.yaml.")
    ] = False
    max_disruptions: Annotated[
        int, Meta(ge=1, le=500, title="Pods per run", description="The most that one run evicts or deletes.")
    ] = 20
    max_changes: Annotated[
        int, Meta(ge=1, le=1000, title="Objects per run", description="The most that one run changes.")
    ] = 50
    wait_seconds: Annotated[
        int,
        Meta(
            ge=1, le=3600, title="Seconds to wait", description="For a budget, or a replacement to be Ready."
        ),
    ] = 600
    protected_namespaces: Annotated[
        Patterns, Meta(description="Never touched, like kube-*, openshift-* and our own; * is a wildcard.")
    ] = ()
    auto_stop_namespaces: Annotated[
        Patterns,
        Meta(title="Stop idle runtimes in", description="Namespaces; the owner is warned by mail first."),
    ] = ()
    auto_stop_notice_minutes: Annotated[
        int, Meta(ge=5, le=10_080, title="Minutes of notice", description="From the warning to the stop.")
    ] = 60

    def protects(self, namespace: str) -> bool:
        return is_system(namespace) or _among(namespace, (OWN_NAMESPACE, *self.protected_namespaces))

    def auto_stops(self, namespace: str) -> bool:
        return self.enabled and _among(namespace, self.auto_stop_namespaces) and not self.protects(namespace)


def _among(namespace: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(namespace, pattern.strip().lower()) for pattern in patterns)


def rules_of(cluster: Cluster) -> Rules:
    stored = ActionSettings.objects.filter(cluster=cluster).values_list("rules", flat=True).first()
    return msgspec.convert(stored or {}, Rules)


@transaction.atomic
def set_rules(cluster: Cluster, rules: Rules, by: User) -> None:
    if rules.enabled and cluster.origin != Cluster.Origin.LIVE:
        raise InputError(f"{cluster.name} is not a live cluster, so its actions can only give commands.")
    old, new = (msgspec.to_builtins(values) for values in (rules_of(cluster), rules))
    if changed := [key for key in new if new[key] != old[key]]:
        ActionSettings.objects.update_or_create(cluster=cluster, defaults={"rules": new})
        if "enabled" in changed:  # a scheduled time that passed while actions were off is not made up for
            cluster.services.update(schedule_followed_to=timezone.now())
        before, after = ({key: values[key] for key in changed} for values in (old, new))
        audit.record_setting(cluster, by, "Change the action settings", before, after)
