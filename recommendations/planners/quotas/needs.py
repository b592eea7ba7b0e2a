"""What a namespace must be allowed, so that nothing it runs is ever refused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from monitoring.checks.phrases import GPU
from monitoring.kube.admission import with_defaults
from monitoring.kube.pods import PodSpec
from monitoring.kube.policies import LimitRange, Quota
from monitoring.kube.quantities import divide_up
from monitoring.kube.resources import CPU, MEMORY, MIB, Resources, is_gpu, largest, total
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Workload
from monitoring.usage.history import History
from monitoring.usage.series import DAY, Field
from recommendations.planners.quotas.bounds import bounds_of, quotas_by_namespace, request_key
from recommendations.planners.quotas.plan import DEFAULT_REQUESTS, Needs

_SURGING = ("Deployment", "DeploymentConfig", "Rollout")
_SURGE_DIVISOR = 4  # maxSurge is 25% by default, rounded up
_DEFAULT_STEPS = {CPU: 10, MEMORY: 32 * MIB}
_NEEDED_KINDS = ("Pod", "ResourceQuota", "LimitRange")
# These may ask for more than has run so far. A cluster or a dump that has none is no obstacle.
_GROWING_KINDS = ("Deployment", "StatefulSet", "CronJob", "HorizontalPodAutoscaler")


class Survey:
    """A snapshot, indexed once for all of its namespaces."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.quotas = quotas_by_namespace(snapshot)
        self.ranges: dict[str, list[LimitRange]] = defaultdict(list)
        for entry in snapshot.limit_ranges:
            self.ranges[entry.namespace].append(entry)
        self.workloads: dict[str, list[Workload]] = defaultdict(list)
        for workload in snapshot.workloads:
            self.workloads[workload.ref.namespace].append(workload)
        self.most_replicas = {hpa.target: hpa.max_replicas for hpa in snapshot.hpas}

    def needs_of(self, namespace: str, history: History, watched_days: float) -> Needs:
        """`watched_days` is the cluster's: while a namespace is empty, it has no history of its own."""
        snapshot, ranges, workloads = self.snapshot, self.ranges[namespace], self.workloads[namespace]
        live = [pod for workload in workloads for pod in snapshot.pods_by_workload[workload.ref]]
        specs = [spec for workload in workloads for spec in self._specs(workload)]
        defaults = _default_requests(history, sum(len(pod.spec.containers) for pod in live), specs, ranges)
        admitted = [*ranges, LimitRange(namespace, "", "Container", default_requests=defaults)]

        now = total(pod.requests for pod in live)
        # Pods without requests are not in the history's peak, but once they are given defaults they count.
        restarted = total(largest([pod.requests, with_defaults(pod.spec, admitted).requests]) for pod in live)
        loads = [self._load(workload, admitted) for workload in workloads]
        declared = total(full for full, _ in loads)
        counted = [quota.used for quota in self.quotas[namespace] if not quota.cluster_wide]
        resources = [CPU, MEMORY, *sorted(filter(is_gpu, declared))]
        peak = {
            r: int(history.highest(Field.of(GPU if is_gpu(r) else r, "request_peak")) or 0) for r in resources
        }
        surge = total(extra for _, extra in loads)
        most = {
            r: surge.get(r, 0)
            + max(
                declared.get(r, 0),
                peak[r] + restarted.get(r, 0) - now.get(r, 0),
                *(used.get(request_key(r), 0) for used in counted),
            )
            for r in resources
        }
        sees_all = snapshot.knows("Namespace") and snapshot.only_namespaces is None
        return Needs(
            namespace,
            exists=bool(workloads) or namespace in snapshot.namespace_by_name or not sees_all,
            is_empty=not specs and not any(peak.values()),
            days=min(int(10 * watched_days) / 10, _age_in_days(history, snapshot)),
            now=_only(now, resources),
            peak=peak,
            declared=_only(declared, resources),
            surge=_only(surge, resources),
            most=most,
            default_requests=defaults,
            # A quota over several namespaces shows here only as a bound, since it names other tenants'.
            quotas=[quota for quota in self.quotas[namespace] if not quota.cluster_wide],
            shared_bounds=_shared_bounds(self.quotas[namespace]),
            limit_ranges=ranges,
            obstacle=self._obstacle(defaults),
        )

    def _obstacle(self, defaults: Resources) -> str:
        for kind, gap in self.snapshot.gaps.items():
            if kind in _NEEDED_KINDS or (kind in _GROWING_KINDS and gap.cause != "absent"):
                return f"{kind} objects could not be read."
        if 0 in defaults.values():
            return "Its pod-level resources leave no room for default requests, which a quota needs."
        return ""

    def _specs(self, workload: Workload) -> list[PodSpec]:
        """Those of its pods, which show injected sidecars, and its template's, which may be newer."""
        specs = {id(pod.spec): pod.spec for pod in self.snapshot.pods_by_workload[workload.ref]}
        return [*specs.values(), *([workload.template.spec] if workload.template else [])]

    def _load(self, workload: Workload, ranges: Sequence[LimitRange]) -> tuple[Resources, Resources]:
        """What it requests at full size, and what a rollout adds to that."""
        pods = self.snapshot.pods_by_workload[workload.ref]
        sizes = {id(spec): with_defaults(spec, ranges).requests for spec in self._specs(workload)}
        running = [largest([pod.requests, sizes[id(pod.spec)]]) for pod in pods]
        if not workload.template:  # such as a Spark driver with its executors, which are not alike
            absent = max(0, self.most_replicas.get(workload.ref, 0) - len(pods))
            return total([*running, _times(largest(running), absent)]), {}
        one, replicas = largest([*running, *sizes.values()]), max(len(pods), self._replicas(workload))
        extra = divide_up(replicas, _SURGE_DIVISOR) if workload.ref.kind in _SURGING else 0
        return _times(one, replicas), _times(one, extra)

    def _replicas(self, workload: Workload) -> int:
        if workload.ref.kind == "Job" and not workload.suspended and workload.uid:
            return 0  # it has its pods, or is over
        wanted = 1 if workload.replicas is None else workload.replicas
        return max(wanted, self.most_replicas.get(workload.ref, 0))


def _age_in_days(history: History, snapshot: Snapshot) -> float:
    """Since the first sign of life. Weeks of watching the cluster say nothing of a newcomer."""
    hours = np.flatnonzero(~np.isnan(history.hourly(Field.CPU_REQUEST)))
    if not len(hours) or snapshot.at is None:
        return 0
    return max(0, int(10 * (snapshot.at - history.time_of(hours[0])).total_seconds() / DAY) / 10)


def _shared_bounds(quotas: Iterable[Quota]) -> Resources:
    return bounds_of(quota for quota in quotas if quota.cluster_wide)


def _default_requests(
    history: History, containers: int, specs: Sequence[PodSpec], ranges: Sequence[LimitRange]
) -> Resources:
    """For each resource that has no default yet: the mean use of a container, but small."""
    given = {
        resource
        for entry in ranges
        if entry.type == "Container"
        for resource in entry.default_requests | entry.default_limits | entry.max | entry.min
    }
    defaults = {}
    for resource, step in _DEFAULT_STEPS.items():
        if resource not in given:
            used = history.hourly(Field.of(resource, "mean"))
            sizes = [DEFAULT_REQUESTS[resource], *_pod_level_room(specs, resource)]
            if containers and not np.isnan(used).all():
                sizes.append(max(1, divide_up(int(np.nanmean(used) / containers), step)) * step)
            defaults[resource] = min(sizes)
    return defaults


def _pod_level_room(specs: Iterable[PodSpec], resource: str) -> Iterator[int]:
    """A pod is refused if its containers' requests, defaults included, exceed its own."""
    for spec in specs:
        whole = (spec.pod_level_limits | spec.pod_level_requests).get(resource)
        unset = sum(resource not in container.requests for container in spec.containers)
        if whole is not None and unset:
            taken = sum(container.requests.get(resource, 0) for container in spec.containers)
            yield max(0, whole - taken) // unset


def _times(amount: Resources, count: int) -> Resources:
    return {resource: value * count for resource, value in amount.items()}


def _only(amount: Mapping[str, int], resources: Iterable[str]) -> Resources:
    return {resource: amount.get(resource, 0) for resource in resources}
