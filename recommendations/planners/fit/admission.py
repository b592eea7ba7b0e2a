"""What the API server would refuse before the scheduler sees it."""

from collections.abc import Iterator, Sequence

from monitoring.kube import wording
from monitoring.kube.admission import is_counted_by
from monitoring.kube.pods import Container, Pod, PodSpec
from monitoring.kube.policies import LimitRange, Quota
from monitoring.kube.resources import CPU, MEMORY, PODS, Resources, total
from monitoring.kube.snapshot import Snapshot

_BUILT_IN_CLASSES = {"", "system-cluster-critical", "system-node-critical"}


def admission_refusals(snapshot: Snapshot, new: Sequence[Pod], replaced: Sequence[Pod]) -> list[str]:
    found = [refusal for quota in snapshot.quotas for refusal in _over_quota(quota, new, replaced)]
    classes = _BUILT_IN_CLASSES | {known.name for known in snapshot.priority_classes}
    for pod in {pod.workload: pod for pod in new}.values():
        name = f"{pod.workload.kind} {pod.workload.name}"
        if pod.spec.priority_class not in classes and snapshot.knows("PriorityClass"):
            found.append(f"{name} names the priority class {pod.spec.priority_class}, which does not exist.")
        for quota in snapshot.quotas:
            if _counts(quota, pod) and (unset := _unset(quota, pod.spec)):
                found.append(
                    f"Quota {quota.name} needs every container of {name} to set {' and '.join(unset)}."
                )
        for entry in snapshot.limit_ranges:
            if entry.namespace == pod.namespace:
                found += [
                    f"LimitRange {entry.name} {rule}; {name} breaks that."
                    for rule in _broken(entry, pod.spec)
                ]
    return list(dict.fromkeys(found))


def _counts(quota: Quota, pod: Pod) -> bool:
    return pod.namespace in quota.namespaces and is_counted_by(quota, pod.spec)


def _charge(pod: Pod) -> Resources:
    requests = {f"requests.{name}": amount for name, amount in pod.requests.items()}
    return (
        requests
        | {f"limits.{name}": amount for name, amount in pod.limits.items()}
        | {PODS: 1, "count/pods": 1}
    )


def _over_quota(quota: Quota, new: Sequence[Pod], replaced: Sequence[Pod]) -> Iterator[str]:
    needed, freed = (total(_charge(pod) for pod in pods if _counts(quota, pod)) for pods in (new, replaced))
    for key, hard in quota.hard.items():
        left = max(0, hard - max(0, quota.used.get(key, 0) - freed.get(key, 0)))
        if needed.get(key, 0) > left:
            short, has = (wording.amount(key.partition(".")[2], n) for n in (needed[key] - left, left))
            yield f"Quota {quota.name} is {short} short of {key}: it has {has} left."


def _unset(quota: Quota, spec: PodSpec) -> list[str]:
    if spec.pod_level_requests or spec.pod_level_limits:
        return []
    return [
        f"{figure}.{name}"
        for figure in ("requests", "limits")
        for name in (CPU, MEMORY)
        if f"{figure}.{name}" in quota.hard and any(name not in getattr(c, figure) for c in spec.containers)
    ]


def _broken(entry: LimitRange, spec: PodSpec) -> Iterator[str]:
    parts: dict[str, Sequence[Container | PodSpec]] = {"Container": spec.containers, "Pod": [spec]}
    each = f"a {entry.type.lower()}"
    for part in parts.get(entry.type, ()):
        for name, most in entry.max.items():
            if part.limits.get(name, most + 1) > most or part.requests.get(name, 0) > most:
                yield f"allows {each} a {name} limit of at most {wording.amount(name, most)}"
        for name, least in entry.min.items():
            if part.requests.get(name, 0) < least:
                yield f"needs {each} to request at least {wording.amount(name, least)} of {name}"
        for name, ratio in entry.max_ratio.items():
            if not 0 < part.limits.get(name, 0) <= ratio * part.requests.get(name, 0):
                yield f"allows {each} a {name} limit of at most {ratio:g} times its request"
        for name, limit in entry.default_limits.items():
            if part.requests.get(name, 0) > limit == part.limits.get(name):
                yield f"sets a {name} limit of {wording.amount(name, limit)}, which no request may exceed"
