"""The objects of a cluster that bound a workload's size."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from itertools import product
from operator import le

from monitoring.kube import wording
from monitoring.kube.admission import is_counted_by
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.policies import LimitRange, Quota
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.snapshot import Snapshot
from recommendations.planners.quotas.bounds import quotas_by_namespace, resource_of
from recommendations.planners.rightsize.advice import SIZED, Needs, Note, Sizes, label

_UNREAD_RULES = {"HorizontalPodAutoscaler": "HPAs", "ResourceQuota": "quotas", "LimitRange": "limit ranges"}


class Surroundings:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        gaps = [name for kind, name in _UNREAD_RULES.items() if not snapshot.knows(kind)]
        self.caveats = (
            [Note("reason", f"Not checked, as they could not be read: {', '.join(gaps)}.")] if gaps else []
        )
        self._nodes = [node for node in snapshot.nodes if not node.virtual]
        self._rooms: dict[Hashable, set[tuple[int, ...]]] = {}
        self._hpas = {hpa.target: hpa for hpa in snapshot.hpas}
        self._limit_ranges: dict[tuple[str, str], list[LimitRange]] = defaultdict(list)
        self._quotas = quotas_by_namespace(snapshot)
        self._claimed: Counter[tuple[int, str]] = Counter()  # by the quota's identity and key
        for entry in snapshot.limit_ranges:
            self._limit_ranges[entry.namespace, entry.type].append(entry)

    def limit_ranges(self, namespace: str, kind: str = "Container") -> list[LimitRange]:
        return self._limit_ranges[namespace, kind]

    def quotas(self, namespace: str, spec: PodSpec) -> list[Quota]:
        return [quota for quota in self._quotas[namespace] if is_counted_by(quota, spec)]

    def needs_cpu_limit(self, namespace: str, spec: PodSpec) -> bool:
        entries = self.limit_ranges(namespace) + self.limit_ranges(namespace, "Pod")
        return any("limits.cpu" in quota.hard for quota in self.quotas(namespace, spec)) or any(
            CPU in entry.max or CPU in entry.max_ratio for entry in entries
        )

    def hpa_floors(
        self, workload: Ref, container: str, present: Mapping[str, Sizes], needs: Mapping[str, Needs]
    ) -> dict[str, float]:
        """The lowest requests at which the HPA would add no replicas.

        It divides the use of all containers by all their requests, so they shrink in proportion.
        """
        floors: dict[str, float] = {}
        hpa = self._hpas.get(workload)
        for target in hpa.utilisation if hpa else ():
            resource = target.resource
            if resource not in SIZED or target.container not in ("", container):
                continue
            counted = [container] if target.container else list(present)
            requests = {name: present[name][resource].request or 0 for name in counted}
            share = 1.0
            if all(requests.values()) and target.percent and requests.keys() <= needs.keys():
                used = sum(needs[name].request(resource) for name in counted)
                share = min(used / sum(requests.values()) * 100 / target.percent, 1)
            floors[resource] = max(floors.get(resource, 0), requests[container] * share)
        return floors

    def refusals(self, namespace: str, old: PodSpec, new: PodSpec, replicas: float) -> Iterator[str]:
        """Why the cluster would not run the pods at their new size."""
        for resource in SIZED:
            yield from self._beyond_limit_ranges(namespace, resource, new)
        yield from self._beyond_quotas(namespace, old, new, replicas)
        yield from self._beyond_nodes(old, new)

    def claim(self, namespace: str, old: PodSpec, new: PodSpec, replicas: float) -> None:
        """Keeps a raise's part of the quotas from later ones. A cut frees none: it may never be made."""
        for quota, key, more in self._raises(namespace, old, new, replicas):
            self._claimed[id(quota), key] += more

    def _beyond_limit_ranges(self, namespace: str, resource: str, spec: PodSpec) -> Iterator[str]:
        for kind, parts in (("Container", spec.containers), ("Pod", (spec,))):
            for entry in self.limit_ranges(namespace, kind):
                most = max(part.limits.get(resource) or part.requests.get(resource, 0) for part in parts)
                if most > entry.max.get(resource, most):
                    yield (
                        f"LimitRange {entry.name} allows a {kind.lower()} "
                        f"{wording.amount(resource, entry.max[resource])} of {label(resource)}, "
                        f"but this needs {wording.amount(resource, most)}."
                    )

    def _raises(
        self, namespace: str, old: PodSpec, new: PodSpec, replicas: float
    ) -> Iterator[tuple[Quota, str, int]]:
        for quota in self.quotas(namespace, new):
            for figure, resource in product(("requests", "limits"), SIZED):
                more = getattr(new, figure).get(resource, 0) - getattr(old, figure).get(resource, 0)
                if more > 0 and (key := f"{figure}.{resource}") in quota.hard:
                    yield quota, key, round(more * max(replicas, 1))

    def _beyond_quotas(self, namespace: str, old: PodSpec, new: PodSpec, replicas: float) -> Iterator[str]:
        for quota, key, more in self._raises(namespace, old, new, replicas):
            left, claimed = max(quota.hard[key] - quota.used.get(key, 0), 0), self._claimed[id(quota), key]
            if more > left - claimed:
                amount = partial(wording.amount, resource_of(key))
                others = f" and other advice takes {amount(claimed)} of that" if more <= left else ""
                yield (
                    f"Quota {quota.name} has {amount(left)} of {key} left{others}, "
                    f"but this needs {amount(more)} more."
                )

    def _beyond_nodes(self, old: PodSpec, new: PodSpec) -> Iterator[str]:
        asked = {name: new.requests.get(name, 0) for name in SIZED}
        if new.limits.get(MEMORY, 0) > old.limits.get(MEMORY, 0):
            asked[MEMORY] = new.limits[MEMORY]
        elif all(amount <= old.requests.get(name, 0) for name, amount in asked.items()):
            return
        rooms = self._rooms_for(new)
        if rooms and not any(all(map(le, asked.values(), room)) for room in rooms):
            amounts = " and ".join(wording.amount(name, amount) for name, amount in asked.items())
            yield f"The pod needs {amounts}, which is more than any node that it may run on has."

    def _rooms_for(self, spec: PodSpec) -> set[tuple[int, ...]]:
        """The sizes of the nodes that it may run on."""
        rules = (*spec.node_selector.items(), spec.required_node_terms, spec.tolerations)
        if rules not in self._rooms:
            self._rooms[rules] = {
                tuple(node.allocatable.get(name, 0) for name in SIZED)
                for node in self._nodes
                if spec.selects(node.name, node.labels)
                and all(spec.tolerates(t) for t in node.taints if t.repels)
            }
        return self._rooms[rules]
