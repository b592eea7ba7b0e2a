"""Namespaces without a quota, quotas that are nearly used up, and quotas that promise more than there is."""

from collections import defaultdict
from typing import Annotated

import msgspec

from monitoring.checks.base import Check, Finding, Observation, Settings, Severity, Subject, Verdict
from monitoring.checks.phrases import (
    GPU,
    RESOURCE_NAMES,
    UNITS,
    amount_of,
    harm_of,
    harm_of_holding,
    holding,
    holding_numbers,
    listing,
)
from monitoring.kube import wording
from monitoring.kube.policies import Quota
from monitoring.kube.pools import ceiling
from monitoring.kube.resources import CPU, MEMORY, PODS, Resources, total
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.quotas.bounds import (
    TenantNamespaces,
    bounds_of,
    governed,
    quotas_by_namespace,
    request_key,
    resource_of,
)

NEAR_PERCENT = 90
_CLEARS_POINTS_LOWER = 5
_UNREAD = Verdict.lacking("Quotas could not be read.")


class NearQuotaSettings(Settings, frozen=True):
    percent: Annotated[
        int, msgspec.Meta(ge=10, le=100, description="Share of a quota in use at which it is reported.")
    ] = NEAR_PERCENT


class OvercommitSettings(Settings, frozen=True):
    warning_percent: Annotated[
        int,
        msgspec.Meta(ge=100, le=10_000, description="Quotas above this share of the cluster are a warning."),
    ] = 150


def _no_quota(observation: Observation, settings: Settings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows("ResourceQuota"):
        return _UNREAD
    fact = observation.fact(TenantNamespaces)
    of_tenants = fact.names if fact else frozenset()
    quotas, held = quotas_by_namespace(snapshot), defaultdict(list)
    for pod in snapshot.pods:
        if pod.holds_room:
            held[pod.namespace].append(pod.requests)
    findings = []
    for name in sorted(governed(snapshot, of_tenants)):
        bounds, requested = bounds_of(quotas[name]), total(held[name])
        if unbounded := [RESOURCE_NAMES[resource] for resource in (CPU, MEMORY) if resource not in bounds]:
            now = f" It requests {holding(requested)} now." if holding(requested) else ""
            findings.append(
                Finding(
                    Subject(name, "Namespace", name),
                    Severity.WARNING if name in of_tenants else Severity.INFO,
                    f"No quota bounds its {' or '.join(unbounded)}, so it can fill the cluster.{now}",
                    "Apply the generated LimitRange and ResourceQuota.",
                    holding_numbers(requested) if snapshot.knows("Pod") else {},
                    harm_of_holding(requested),
                )
            )
    return Verdict(findings)


def _near_quota(observation: Observation, settings: NearQuotaSettings) -> Verdict:
    if not observation.snapshot.knows("ResourceQuota"):
        return _UNREAD
    findings, unknown = [], set()
    for quota in observation.snapshot.quotas:
        for key, hard in quota.hard.items():
            subject = _subject(quota, key)
            percent = settings.percent - _CLEARS_POINTS_LOWER * (subject in observation.firing)
            if key not in quota.used:
                unknown.add(subject)
            elif hard and 100 * quota.used[key] >= percent * hard:  # a quota of 0 is a ban, not a shortage
                findings.append(_nearly_used(quota, key))
    return Verdict(findings, unknown, "Some quotas don't say how much is used." if unknown else "")


def _subject(quota: Quota, key: str) -> Subject:
    if quota.cluster_wide:  # it may count several tenants' pods
        return Subject("", "ClusterResourceQuota", quota.name, key)
    return Subject(quota.namespaces[0], "Namespace", quota.namespaces[0], f"{quota.name}: {key}")


def _nearly_used(quota: Quota, key: str) -> Finding:
    resource, used, hard = resource_of(key), quota.used[key], quota.hard[key]
    shown = MEMORY if resource.endswith("storage") else resource
    stops_pods = resource in (CPU, MEMORY, PODS)
    is_sized = key == request_key(resource) and resource in (CPU, MEMORY)
    left = f"{wording.amount(shown, hard - used)} left" if used < hard else "nothing left"
    return Finding(
        _subject(quota, key),
        Severity.CRITICAL if stops_pods and used >= hard else Severity.WARNING,
        f"Quota {quota.name} is {wording.percent(used / hard)} used for {key}, with {left} of "
        f"{wording.amount(shown, hard)}. Whatever needs more is refused, a rollout's extra pods included.",
        "Right-size the workloads, or raise the quota." if is_sized else f"Free some, or raise {key}.",
        {"used_share": round(used / hard, 3)},
        harm_of(resource, used) if resource in (CPU, MEMORY) else 0,
    )


def _promises(snapshot: Snapshot) -> dict[str, Resources]:
    """By namespace. Those under one cluster-wide quota share it, and so count together under its name."""
    own = {
        namespace: bounds_of(quota for quota in quotas if not quota.cluster_wide)
        for namespace, quotas in quotas_by_namespace(snapshot).items()
    }
    shared = {}
    for quota in snapshot.quotas:
        if quota.cluster_wide and (bounds := bounds_of([quota])):
            members = [own.pop(name) for name in quota.namespaces if name in own]
            shared[f"cluster quota {quota.name}"] = total(members) | {
                resource: min(hard, sum(member.get(resource, hard) for member in members))
                for resource, hard in bounds.items()
            }
    return own | shared


def _most_room(snapshot: Snapshot, resource: str) -> int | None:
    """With every autoscaler at its maximum. None if one has no known maximum."""
    room = 0
    for pool in snapshot.pools:
        nodes = [node.allocatable for node in snapshot.nodes_by_pool.get(pool.name, [])]
        most = amount_of(resource, ceiling(pool, nodes))
        if not most and pool.autoscaler and (not nodes or amount_of(resource, total(nodes))):
            return None
        room += most
    return room


def _overcommit(observation: Observation, settings: OvercommitSettings) -> Verdict:
    snapshot = observation.snapshot
    if not snapshot.knows("ResourceQuota", "Node") or snapshot.only_namespaces is not None:
        return Verdict.lacking("It takes the nodes and every namespace's quotas.")
    promises, findings, unknown = _promises(snapshot), [], set()
    for resource in (CPU, MEMORY, GPU):
        subject = Subject("", "Cluster", "Quotas", resource)
        shares = {name: amount for name, one in promises.items() if (amount := amount_of(resource, one))}
        promised, room = sum(shares.values()), _most_room(snapshot, resource)
        if promised and room is None:
            unknown.add(subject)
        elif room and promised > room:
            largest = listing(sorted(shares, key=lambda name: -shares[name]))
            findings.append(
                Finding(
                    subject,
                    Severity.WARNING if 100 * promised > settings.warning_percent * room else Severity.INFO,
                    f"The {RESOURCE_NAMES[resource]} quotas add up to {wording.amount(resource, promised)}, "
                    f"{wording.percent(promised / room)} of the {wording.amount(resource, room)} that the "
                    "cluster can have, so a namespace within its quota may find no room. "
                    f"Largest first: {largest}.",
                    "Lower the quotas that go unused, or add capacity.",
                    {f"quotas_{UNITS[resource]}": promised, f"capacity_{UNITS[resource]}": room},
                    harm_of(resource, promised - room),
                )
            )
    return Verdict(findings, unknown, "An autoscaled pool has no known maximum." if unknown else "")


NO_QUOTA = Check(
    "no-quota",
    "No quota",
    "A namespace may request any amount of CPU or memory.",
    Settings,
    _no_quota,
    needs=(TenantNamespaces,),
    fix_page="quotas",
)
NEAR_QUOTA = Check(
    "near-quota",
    "Near quota",
    "A quota is nearly used up, so new pods or other objects will be refused.",
    NearQuotaSettings,
    _near_quota,
    fix_page="quotas",
)
OVERCOMMIT = Check(
    "quota-overcommit",
    "Quotas overcommit the cluster",
    "Quotas add up to more than the nodes have, even with every autoscaler at its maximum.",
    OvercommitSettings,
    _overcommit,
    fix_page="quotas",
)
