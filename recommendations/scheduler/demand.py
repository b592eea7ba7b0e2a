"""Pods, compiled once for any number of node sets and runs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.policies import PriorityClass
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, MEMORY, PODS
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.kernel import layout
from recommendations.scheduler.policies import DEFAULT_POLICIES, SCORERS, Policies, Policy
from recommendations.scheduler.rules import Rule, Rules
from recommendations.scheduler.shapes import Profile, Shape, Volumes, is_pinned, shapes_of, why_unmodelled

_COLUMNS = (CPU, MEMORY, CPU, MEMORY, PODS, EPHEMERAL_STORAGE)  # as `layout` numbers them
_NO_POLICY = Policy({})


class Demand:
    """Everywhere in the simulator, a pod is its index in `pods`.

    `pods` are the snapshot's unfinished ones unless given. The snapshot also supplies namespaces' labels,
    volumes and priority classes.
    """

    def __init__(
        self, snapshot: Snapshot, pods: Sequence[Pod] | None = None, policies: Policies = DEFAULT_POLICIES
    ) -> None:
        self.snapshot = snapshot
        self.pods = [pod for pod in snapshot.pods if not pod.finished] if pods is None else pods
        volumes = Volumes(snapshot)
        self.unmodelled = {
            index: reason
            for index, pod in enumerate(self.pods)
            if not is_pinned(pod) and (reason := why_unmodelled(pod, policies, volumes))
        }
        self.shapes, shape_of = shapes_of(self.pods, volumes)
        self.policies = [*policies.values(), _NO_POLICY]
        self.resources = [
            *_COLUMNS,
            *sorted({r for shape in self.shapes for r in shape.requests} - {*_COLUMNS}),
        ]
        self.rules = Rules(self.shapes, snapshot)
        self.profiles: dict[Profile, int] = {}
        self.image_sets: dict[tuple[str, ...], int] = {}
        self.arrays = self._tabulate(shape_of, {name: number for number, name in enumerate(policies)})
        replicas = np.bincount(shape_of, minlength=len(self.shapes)).tolist()
        self.group_sizes = np.array(
            [sum(replicas[shape] for shape in members) for members, _ in self.rules.groups], np.int64
        )

    def shape(self, pod: int) -> int:
        return int(self.arrays.shape_of[pod])

    def policy(self, pod: int) -> Policy:
        return self.policies[int(self.arrays.shapes[self.shape(pod)]["policy"])]

    def priority(self, pod: int) -> int:
        return self._priorities[pod]

    @cached_property
    def _priorities(self) -> list[int]:
        by_shape = [_priority(shape.spec, self.snapshot) for shape in self.shapes]
        return [by_shape[shape] for shape in self.arrays.shape_of.tolist()]

    @cached_property
    def lowest_priority(self) -> int:
        return min(self._priorities, default=0)

    def by_priority(self, pods: Iterable[int]) -> list[int]:
        """As the scheduler's queue sorts them, keeping the given order among equals."""
        return sorted(pods, key=self._priorities.__getitem__, reverse=True)

    def groups(self, pod: int) -> layout.SmallInts:
        about = self.arrays.shapes[self.shape(pod)]
        return self.arrays.memberships[about["groups"] : about["groups_end"]]

    def _tabulate(self, shape_of: list[int], policy_numbers: dict[str, int]) -> layout.Pods:
        requests = [self._request_row(shape, arriving=False) for shape in self.shapes]
        arriving = [
            self._request_row(shape, arriving=True) if shape.spec.pod_level_requests else row
            for shape, row in zip(self.shapes, requests, strict=True)
        ]
        policies = [
            policy_numbers.get(shape.spec.scheduler_name, len(policy_numbers)) for shape in self.shapes
        ]
        sizes = _size_rows(list(zip(policies, requests, arriving, strict=True)), shape_of)
        groups = self._groups_by_shape()
        rows, rules, memberships = [], list[Rule](), list[int]()
        for number, shape in enumerate(self.shapes):
            own = self.rules.required[number], self.rules.soft_spread[number], self.rules.preferred[number]
            rows.append(
                (
                    self.profiles.setdefault(shape.profile, len(self.profiles)),
                    policies[number],
                    sizes[number],
                    self.image_sets.setdefault(
                        tuple([c.image for c in shape.spec.containers]), len(self.image_sets)
                    ),
                    *accumulate(map(len, own), initial=len(rules)),
                    *accumulate(map(len, groups[number]), initial=len(memberships)),
                )
            )
            rules += own[0] + own[1] + own[2]
            memberships += groups[number][0] + groups[number][1]
        return layout.Pods(
            np.array(rows, layout.SHAPE),
            np.array(shape_of, np.int32),
            np.array(requests, np.int64).reshape(-1, len(self.resources)),
            np.array(arriving, np.int64).reshape(-1, len(self.resources)),
            np.array(rules, layout.RULE),
            np.array(memberships, np.int32),
            np.array([[p.weights.get(scorer, 0) for scorer in SCORERS] for p in self.policies], np.int64),
            np.array([self._resource_weights(policy) for policy in self.policies], np.int64),
        )

    def _request_row(self, shape: Shape, *, arriving: bool) -> tuple[int, ...]:
        scored, real = shape.scored_requests(arriving=arriving), shape.requests | {PODS: 1}
        real_columns = self.resources[layout.CPU_COLUMN :]
        return scored.get(CPU, 0), scored.get(MEMORY, 0), *[real.get(name, 0) for name in real_columns]

    def _resource_weights(self, policy: Policy) -> list[int]:
        weights = [policy.resources.get(name, 0) for name in self.resources]
        weights[layout.CPU_COLUMN] = weights[layout.MEMORY_COLUMN] = 0
        return weights

    def _groups_by_shape(self) -> list[tuple[list[int], list[int]]]:
        """Each shape's groups: first those for affinity and ports, then those for spreading."""
        groups: list[tuple[list[int], list[int]]] = [([], []) for _ in self.shapes]
        for (members, for_spread), group in self.rules.groups.items():
            for shape in members:
                groups[shape][for_spread].append(group)
        return groups


def priority_class(spec: PodSpec, snapshot: Snapshot) -> PriorityClass | None:
    name = spec.priority_class
    return next(
        (c for c in snapshot.priority_classes if (c.name == name if name else c.global_default)), None
    )


def _priority(spec: PodSpec, snapshot: Snapshot) -> int:
    if spec.priority is not None:
        return spec.priority
    found = priority_class(spec, snapshot)
    return found.value if found else 0


def _size_rows(sizes: Sequence[object], shape_of: list[int]) -> list[int]:
    pods: Counter[object] = Counter()
    for shape, replicas in Counter(shape_of).items():
        pods[sizes[shape]] += replicas
    rows = {size: row for row, (size, _) in enumerate(pods.most_common(layout.CACHED_SIZES))}
    return [rows.get(size, layout.CACHED_SIZES) for size in sizes]
