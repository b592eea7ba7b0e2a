"""Assembles Kubernetes objects, arriving in any order, into a snapshot."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube import links
from monitoring.kube.kinds import KINDS, known_kind
from monitoring.kube.metrics import Reading, Sample
from monitoring.kube.owners import WORKLOAD_KINDS, Link, Ownership, is_workload_kind
from monitoring.kube.pods import Owner, Pod, Ref
from monitoring.kube.policies import Namespace
from monitoring.kube.pools import form_pools
from monitoring.kube.sharing import SharedParts
from monitoring.kube.snapshot import Gap, Snapshot
from monitoring.kube.wire import autoscalers, policies, storage
from monitoring.kube.wire.meta import Object, Wire, is_custom
from monitoring.kube.wire.metrics import MetricsObject
from monitoring.kube.wire.nodes import NodeObject
from monitoring.kube.wire.pods import PodObject
from monitoring.kube.wire.workloads import CustomObject, PodTemplateObject, WorkloadObject

Json = bytes | msgspec.Raw
_Object = TypeVar("_Object", bound=Object)

_BY_LOWER_CASE = {name.lower(): name for name in KINDS}
# Kinds whose objects each become a record with no help from other objects.
_PLAIN_KINDS: dict[str, Any] = {
    "Node": NodeObject,
    "Namespace": policies.NamespaceObject,
    "PodDisruptionBudget": policies.BudgetObject,
    "HorizontalPodAutoscaler": policies.HpaObject,
    "ResourceQuota": policies.QuotaObject,
    "ClusterResourceQuota": policies.ClusterQuotaObject,
    "LimitRange": policies.LimitRangeObject,
    "PriorityClass": policies.PriorityClassObject,
    "PersistentVolume": storage.VolumeObject,
    "PersistentVolumeClaim": storage.ClaimObject,
    "NodePool": autoscalers.NodePoolObject,
    "MachineAutoscaler": autoscalers.MachineAutoscalerObject,
    "ConfigMap": autoscalers.ConfigMapObject,
}


class _Envelope(Wire, frozen=True):
    """An object of any kind, or a list of them."""

    kind: str | None = None
    api_version: str | None = None
    items: msgspec.Raw = msgspec.Raw()


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value if item is not None] if isinstance(value, list) else value


def _name_in(data: Json) -> str:
    match msgspec.json.decode(data):
        case {"metadata": {"namespace": str(namespace), "name": str(name)}}:
            return f"{namespace}/{name}"
        case {"metadata": {"name": str(name)}}:
            return name
    return "without a name"


class Assembly:
    """Objects are cut down as they are added. One added twice counts once, in its later form."""

    def __init__(self, at: datetime | None = None) -> None:
        self._at = at
        self._newest: datetime | None = None
        self._parts = SharedParts()
        self._pods: dict[tuple[str, str], tuple[Pod, Owner | None]] = {}
        self._records: dict[str, dict[tuple[str, str], Any]] = defaultdict(dict)
        self._links: dict[str, dict[tuple[str, str], Link]] = defaultdict(dict)
        self._node_usage: dict[str, Reading] = {}
        self._pod_usage: dict[tuple[str, str], tuple[datetime | None, dict[str, Reading]]] = {}
        self._sampled_at: datetime | None = None
        self._kinds_seen: set[str] = set()
        self.ready_pods: Counter[str] = Counter()  # by namespace, as its top-level workloads report

    def add_document(self, data: Json, api_version: str = "", kind: str = "") -> bool:
        """Add an object or a list of them, and say whether it was one. Typed lists pass on their kind."""
        try:
            envelope = msgspec.json.decode(data, type=_Envelope)
        except msgspec.ValidationError:
            return False
        api_version, kind = envelope.api_version or api_version, envelope.kind or kind
        if (api_version, kind) == ("v1", "Status"):
            return False  # the API server's refusal, saved in place of its answer
        if not (kind.endswith("List") and envelope.items):
            if kind and api_version:
                self.add(api_version, kind, data)
            return bool(kind and api_version)
        item_kind = kind.removesuffix("List")
        if known_kind(api_version, item_kind):
            self._kinds_seen.add(item_kind)
        items = msgspec.json.decode(envelope.items, type=list[msgspec.Raw] | None) or []
        for number, item in enumerate(items, 1):
            if not self.add_document(item, api_version or "v1", item_kind):
                raise InputError(f"item {number} of the list has no kind")
        return True

    def add(self, api_version: str, kind: str, data: Json) -> None:
        try:
            if known_kind(api_version, kind):
                self._kinds_seen.add(kind)
                self._add_known(api_version, kind, data)
            elif (api_version, kind) == ("v1", "PodTemplate"):
                self._link(links.pod_template_link(self._decode(data, PodTemplateObject), self._parts))
            elif is_custom(api_version):
                self._add_custom(api_version, kind, data)
            elif (meant := _BY_LOWER_CASE.get(kind.lower())) and known_kind(api_version.lower(), meant):
                raise InputError(f"letter case matters; write {KINDS[meant].api_version} and {meant}")
            elif "." not in api_version and not (kind.isascii() and kind.isalnum()):
                raise InputError("a kind has only letters and digits")
        except (InputError, msgspec.ValidationError) as error:
            raise InputError(f"{kind} {_name_in(data)}: {error}") from None

    def _add_known(self, api_version: str, kind: str, data: Json) -> None:
        if kind == "Pod":
            self._add_pod(self._decode(data, PodObject))
        elif kind in ("PodMetrics", "NodeMetrics"):
            self._add_usage(kind, self._decode(data, MetricsObject))
        elif kind in WORKLOAD_KINDS:
            self._add_workload(api_version, kind, self._decode(data, WorkloadObject))
        elif kind in _PLAIN_KINDS:
            obj = self._decode(data, _PLAIN_KINDS[kind])
            self._records[kind][obj.metadata.namespace, obj.metadata.name] = obj.record()
        else:
            self._add_custom(api_version, kind, data)

    def _decode(self, data: Json, wire_type: type[_Object]) -> _Object:
        try:
            obj = msgspec.json.decode(data, type=wire_type)
        except msgspec.ValidationError:
            # To Kubernetes a null field is an absent one. They are rare, so only this path pays for them.
            obj = msgspec.convert(_without_nulls(msgspec.json.decode(data)), wire_type)
        if not (obj.metadata.name and obj.metadata.namespace):
            obj = replace(obj, metadata=obj.metadata.with_blanks_filled())
        if self._at is None:
            self._newest = max(filter(None, (self._newest, *obj.times())), default=None)
        return obj

    def _add_pod(self, obj: PodObject) -> None:
        pod = self._parts.pod(obj)
        reference = None if pod.controller else obj.metadata.owner()
        self._pods[pod.namespace, pod.name] = pod, reference.record() if reference else pod.controller

    def _add_workload(self, api_version: str, kind: str, obj: WorkloadObject) -> None:
        owner = obj.metadata.owner()
        if kind != "Job" and owner and is_workload_kind(owner.api_version, owner.kind):
            self._link(links.metadata_link(api_version, kind, obj.metadata, self._parts))
        else:
            self._link(links.workload_link(api_version, kind, obj, self._parts))
            self.ready_pods[obj.metadata.namespace] += obj.status.ready_replicas or obj.status.number_ready

    def _add_custom(self, api_version: str, kind: str, data: Json) -> None:
        try:
            obj = self._decode(data, CustomObject)
        except (InputError, msgspec.ValidationError):
            return  # configuration files, such as a kustomization, have a kind too
        self._link(links.custom_link(api_version, kind, obj, self._parts))

    def _link(self, link: Link) -> None:
        namespace, kind, name = link.workload.ref
        self._links[kind][namespace, name] = link

    def _add_usage(self, kind: str, obj: MetricsObject) -> None:
        if obj.timestamp and (self._sampled_at is None or obj.timestamp > self._sampled_at):
            self._sampled_at = obj.timestamp
        if kind == "PodMetrics":
            if readings := obj.container_readings():
                self._pod_usage[obj.metadata.namespace, obj.metadata.name] = obj.timestamp, readings
        elif (reading := obj.usage.reading()) and (reading.cpu_n or reading.memory_bytes):
            self._node_usage[obj.metadata.name] = reading

    def forget(self, kind: str, namespace: str = "") -> None:
        """Drop what was added of a list that could not be read to its end."""
        tables: dict[str, dict[Any, Any]] = {
            "Pod": self._pods,
            "PodMetrics": self._pod_usage,
            "NodeMetrics": self._node_usage,
        }
        for table in (tables.get(kind, {}), self._records[kind], self._links[kind]):
            for key in [key for key in table if not namespace or key[0] == namespace]:
                del table[key]

    def owner_refs(self, pods: Iterable[tuple[str, str]]) -> set[Ref]:
        """The owners that these pods name, and that the owners added so far name in turn."""
        owned = [(key[0], self._pods[key][1]) for key in pods if key in self._pods]
        owned += [(link.workload.ref.namespace, link.owner) for link in self._every_link()]
        return {Ref(ns, o.kind, o.name) for ns, o in owned if o and known_kind(o.api_version, o.kind)}

    def namespaces_with_top_level(self, kind: str) -> set[str]:
        return {namespace for (namespace, _), link in self._links[kind].items() if link.is_top}

    def absent_kinds(self) -> dict[str, Gap]:
        """In a dump, a kind that never appears may well have been left out."""
        missing = (kind for kind in KINDS.values() if kind.name not in self._kinds_seen and not kind.optional)
        return {kind.name: Gap("absent", "not in the dump") for kind in missing}

    def sample(self) -> Sample:
        pods = {}
        for key, (taken_at, readings) in self._pod_usage.items():
            created_at = self._pods[key][0].created_at if key in self._pods else None
            # Readings carry no UID, so one older than the pod is of an earlier pod with that name.
            if not (taken_at and created_at and taken_at < created_at):
                pods[key] = readings
        return Sample(self._sampled_at, self._node_usage, pods)

    def snapshot(self, gaps: Mapping[str, Gap], version: str = "") -> Snapshot:
        pods, workloads = Ownership(
            self._every_link(), (self._pods[key] for key in sorted(self._pods))
        ).resolve()
        groups = [group for of in self._of("NodePool", "ConfigMap", "MachineAutoscaler") for group in of]
        nodes, pools = form_pools(self._of("Node"), groups)
        namespaces = {namespace.name: namespace for namespace in self._of("Namespace")}
        for name in {workload.ref.namespace for workload in workloads} - namespaces.keys():
            namespaces[name] = Namespace(name, {"kubernetes.io/metadata.name": name})
        return Snapshot(
            at=self._at or self._newest,
            version=version,
            nodes=nodes,
            pools=pools,
            namespaces=tuple(namespaces[name] for name in sorted(namespaces)),
            pods=pods,
            workloads=workloads,
            budgets=tuple(self._of("PodDisruptionBudget")),
            hpas=tuple(self._of("HorizontalPodAutoscaler")),
            quotas=tuple(self._of("ResourceQuota", "ClusterResourceQuota")),
            limit_ranges=tuple(entry for entries in self._of("LimitRange") for entry in entries),
            priority_classes=tuple(self._of("PriorityClass")),
            volumes=tuple(self._of("PersistentVolume")),
            claims=tuple(self._of("PersistentVolumeClaim")),
            usage=self.sample(),
            gaps=dict(gaps),
        )

    def _every_link(self) -> Iterator[Link]:
        return (named[key] for _, named in sorted(self._links.items()) for key in sorted(named))

    def _of(self, *kinds: str) -> Iterator[Any]:
        return (self._records[kind][key] for kind in kinds for key in sorted(self._records[kind]))


def snapshot_of(objects: Iterable[dict[str, Any]], *, at: datetime | None = None) -> Snapshot:
    """The snapshot of these objects or lists, as of `at` or else of their newest timestamp."""
    assembly = Assembly(at)
    for obj in objects:
        if not assembly.add_document(msgspec.json.encode(obj)):
            raise InputError("an object has no apiVersion or no kind")
    return assembly.snapshot(assembly.absent_kinds())
