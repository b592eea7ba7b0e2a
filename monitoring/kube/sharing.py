"""Builds pods and their specs so that equal parts are built once and held once."""

from collections.abc import Iterator
from sys import intern
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from monitoring.kube.annotations import kept_annotations
from monitoring.kube.constraints import HostPort
from monitoring.kube.pods import Condition, Container, Pod, PodSpec, Ref
from monitoring.kube.quantities import parse_resources
from monitoring.kube.resources import Resources
from monitoring.kube.sizing import container_sizes, pod_size, resized, rounded
from monitoring.kube.wire.pods import PodObject, PodStatus
from monitoring.kube.wire.specs import PodTemplate, Spec
from monitoring.kube.workloads import Template

_Part = TypeVar("_Part")

_UNRESOLVED = Ref("", "", "")
_MAX_MESSAGE_LENGTH = 2000
# Every other condition is healthy when it is true.
_BAD_WHEN_TRUE = ("DisruptionTarget", "PodResizePending", "PodResizeInProgress")

_key = msgspec.msgpack.Encoder().encode


class SharedParts:
    def __init__(self) -> None:
        self._parts: dict[tuple[type, bytes], Any] = {}
        self._specs: dict[tuple[bytes, bool], PodSpec] = {}
        self._sizes: dict[bytes, PodSpec] = {}
        self._held: dict[bytes, tuple[Resources, Resources]] = {}

    def share(self, part: _Part) -> _Part:
        shared: _Part = self._parts.setdefault((type(part), _key(part)), part)
        return shared

    def template(self, template: PodTemplate, path: str) -> Template:
        sources = (volume.persistent_volume_claim for volume in template.spec.volumes)
        claims = tuple(source.claim_name for source in sources if source)
        return Template(self.spec(template.spec), self.share(template.metadata.labels), path, claims)

    def spec(self, spec: Spec) -> PodSpec:
        # Replicas differ in their node, and in the names of their claims and token volume.
        has_local_data = bool(spec.volumes) and any(v.empty_dir or v.host_path for v in spec.volumes)
        key = _key(replace(spec, node_name="", volumes=())), has_local_data
        shared = self._specs.get(key)
        if shared is None:
            shared = self._specs[key] = self._build_spec(spec, has_local_data)
        return shared

    def pod(self, pod: PodObject) -> Pod:
        """The pod, with its workload still to be resolved."""
        meta, status = pod.metadata, pod.status
        spec = self.spec(pod.spec)
        requests, limits = self._held_by(pod, spec)
        owner = meta.owner()
        ready, conditions = _readiness(status)
        return Pod(
            intern(meta.namespace),
            meta.name,
            spec,
            _UNRESOLVED,
            requests,
            limits,
            uid=meta.uid,
            node=intern(pod.spec.node_name),
            phase=intern(status.phase),
            ready=ready,
            labels=self.share(meta.labels),
            annotations=kept_annotations(meta.annotations),
            controller=self.share(owner.record()) if owner and owner.controller else None,
            claims=pod.spec.claims(meta.name) if pod.spec.volumes else (),
            created_at=meta.creation_timestamp,
            started_at=status.start_time,
            delete_by=meta.deletion_timestamp,
            finalizers=meta.finalizers,
            reason=status.reason,
            message=status.message[:_MAX_MESSAGE_LENGTH],
            nominated_node=status.nominated_node_name,
            conditions=conditions,
            statuses=tuple([r.record() for r in status.init_container_statuses + status.container_statuses]),
        )

    def _held_by(self, pod: PodObject, spec: PodSpec) -> tuple[Resources, Resources]:
        reports = pod.status.init_container_statuses + pod.status.container_statuses
        actual = [(r.name, r.resources, r.allocated_resources) for r in reports if r.resources]
        if not actual:
            return spec.requests, spec.limits
        infeasible = pod.status.resize_is_infeasible
        key = _key((id(spec), infeasible, actual))
        if key not in self._held:
            sizes = resized(container_sizes(pod.spec), reports, infeasible=infeasible)
            requests, limits = pod_size(pod.spec, sizes)
            self._held[key] = self.share(requests), self.share(limits)
        return self._held[key]

    def _sized(self, spec: Spec) -> PodSpec:
        """The part that is dearest to build, and that a template has in common with its pods."""
        key = _key((spec.init_containers, spec.containers, spec.resources, spec.overhead))
        if key not in self._sizes:
            sizes, share = container_sizes(spec), self.share
            containers = tuple(
                Container(
                    size.name, size.role, share(rounded(size.requests)), share(rounded(size.limits)), c.image
                )
                for size, c in zip(sizes, spec.init_containers + spec.containers, strict=True)
            )
            requests, limits = pod_size(spec, sizes)
            pod_level = parse_resources(spec.resources.requests), parse_resources(spec.resources.limits)
            overhead = parse_resources(spec.overhead)
            self._sizes[key] = PodSpec(containers, share(requests), share(limits), *pod_level, overhead)
        return self._sizes[key]

    def _build_spec(self, spec: Spec, has_local_data: bool) -> PodSpec:
        affinity = spec.affinity
        return replace(
            self._sized(spec),
            node_selector=spec.node_selector,
            required_node_terms=affinity.node_affinity.required_terms(),
            preferred_node_terms=affinity.node_affinity.preferred_terms(),
            required_affinity=affinity.pod_affinity.required_terms(),
            preferred_affinity=affinity.pod_affinity.preferred_terms(),
            required_anti_affinity=affinity.pod_anti_affinity.required_terms(),
            preferred_anti_affinity=affinity.pod_anti_affinity.preferred_terms(),
            tolerations=self.share(tuple([toleration.record() for toleration in spec.tolerations])),
            spread=tuple([constraint.record() for constraint in spec.topology_spread_constraints]),
            host_ports=tuple(_host_ports(spec)),
            host_network=spec.host_network,
            priority=spec.priority,
            priority_class=spec.priority_class_name,
            preemption_policy=spec.preemption_policy,
            scheduler_name=spec.scheduler_name or "default-scheduler",
            scheduling_gates=tuple([gate.name for gate in spec.scheduling_gates]),
            has_resource_claims=bool(spec.resource_claims),
            has_local_data=has_local_data,
            grace_seconds=spec.termination_grace_period_seconds,
        )


def _host_ports(spec: Spec) -> Iterator[HostPort]:
    sidecars = [container for container in spec.init_containers if container.restart_policy == "Always"]
    for container in (*sidecars, *spec.containers):
        for port in container.ports:
            # On the host's network every port is a host port, though a template doesn't say so.
            if number := port.host_port or (port.container_port if spec.host_network else 0):
                yield HostPort(
                    number, port.protocol or "TCP", "" if port.host_ip == "0.0.0.0" else port.host_ip
                )


def _readiness(status: PodStatus) -> tuple[bool, tuple[Condition, ...]]:
    """Whether the pod is ready, and its conditions that are not in their healthy state."""
    ready, unhealthy = False, []
    for c in status.conditions:
        is_true = c.status == "True"
        if is_true == (c.type in _BAD_WHEN_TRUE):
            message = c.message[:_MAX_MESSAGE_LENGTH]
            unhealthy.append(Condition(c.type, c.status, c.reason, message, c.last_transition_time))
        elif c.type == "Ready":
            ready = True
    return ready, tuple(unhealthy)
