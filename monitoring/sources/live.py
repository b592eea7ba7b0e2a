"""Reads a live cluster. Whatever goes wrong is a SourceError, whose text holds no secret."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from monitoring.errors import SourceError
from monitoring.kube.assembly import Assembly
from monitoring.kube.kinds import KINDS, Kind
from monitoring.kube.metrics import Sample
from monitoring.kube.nodes import Node
from monitoring.kube.pods import Ref
from monitoring.kube.snapshot import Gap, Snapshot
from monitoring.kube.wire.autoscalers import STATUS_CONFIG_MAP
from monitoring.sources.connection import Connection
from monitoring.sources.discovery import readable_namespaces, served_kinds, server_version
from monitoring.sources.listing import Listing, fetch_into
from monitoring.sources.transport import ApiError, Transport

USAGE_KINDS = ("PodMetrics", "NodeMetrics")

# A Deployment keeps ten old ReplicaSets, each with a copy of its template that we have no use for.
_LINK_KINDS = ("ReplicaSet", "ReplicationController")
# With more new pods than this in a namespace, one list is cheaper than a request for each.
_MOST_PODS_BY_NAME = 20


def read_cluster(connection: Connection, *, timeout: timedelta) -> Snapshot:
    """The whole cluster or an error. A kind that is forbidden or not served is a gap."""
    assembly = Assembly(datetime.now(UTC))
    with Transport(connection, timeout) as transport:
        version, kinds = server_version(transport), served_kinds(transport)
        namespaces = _scope(transport, connection)
        gaps = {
            name: Gap("absent", f"the cluster does not serve {kind.group}")
            for name, kind in KINDS.items()
            if name not in kinds and not kind.optional
        }
        gaps |= _fetch(assembly, transport, listings_of(kinds.values(), namespaces))
        # Those that stand alone are workloads, and their templates are needed after all.
        alone = [Listing(KINDS[k], ns) for k in _LINK_KINDS for ns in assembly.namespaces_with_top_level(k)]
        gaps |= _fetch(assembly, transport, alone)
    return replace(assembly.snapshot(gaps, version), only_namespaces=namespaces)


def read_usage(connection: Connection, *, timeout: timedelta) -> Sample:
    """Usage now, of nodes and of pods. It is an error if neither can be read."""
    assembly = Assembly(datetime.now(UTC))
    with Transport(connection, timeout) as transport:
        listings = listings_of((KINDS[name] for name in USAGE_KINDS), _scope(transport, connection))
        gaps = _fetch(assembly, transport, listings)
    if len(gaps) == len(USAGE_KINDS):
        gap = gaps["PodMetrics"]
        raise SourceError("The cluster has no metrics API." if gap.cause == "absent" else gap.detail)
    return assembly.sample()


def read_nodes(connection: Connection, *, timeout: timedelta) -> tuple[Node, ...]:
    assembly = Assembly(datetime.now(UTC))
    with Transport(connection, timeout) as transport:
        for _, error in fetch_into(assembly, transport, [Listing(KINDS["Node"])]):
            raise error
    return assembly.snapshot({}).nodes


def read_new_pods(
    connection: Connection, snapshot: Snapshot, names: Collection[tuple[str, str]], *, timeout: timedelta
) -> Snapshot:
    """The snapshot with these (namespace, name) pods and their workloads added, if they still exist."""
    assembly, wanted = Assembly(datetime.now(UTC)), set(names)
    busy = {ns for ns, count in Counter(ns for ns, _ in wanted).items() if count > _MOST_PODS_BY_NAME}
    listings = [Listing(KINDS["Pod"], namespace) for namespace in busy]
    listings += [
        Listing(KINDS["Pod"], namespace, name) for namespace, name in wanted if namespace not in busy
    ]
    asked = {Ref(namespace, "Pod", name) for namespace, name in wanted}
    with Transport(connection, timeout) as transport:
        while listings:
            for listing, error in fetch_into(assembly, transport, listings):
                if listing.kind.name == "Pod" or _gap(error).cause == "failed":
                    raise error
            owners = {ref for ref in assembly.owner_refs(wanted) - asked if KINDS[ref.kind].namespaced}
            listings = [Listing(KINDS[ref.kind], ref.namespace, ref.name) for ref in owners]
            asked |= owners
            wanted |= {(ref.namespace, ref.name) for ref in owners if ref.kind == "Pod"}
    found = assembly.snapshot({})
    pods = {key: found.pod_by_name[key] for key in names if key in found.pod_by_name}
    new_refs = sorted({pod.workload for pod in pods.values()} - snapshot.workload_by_ref.keys())
    return replace(
        snapshot,
        pods=tuple((snapshot.pod_by_name | pods).values()),
        workloads=(*snapshot.workloads, *(found.workload_by_ref[ref] for ref in new_refs)),
    )


def listings_of(kinds: Iterable[Kind], namespaces: tuple[str, ...] | None) -> list[Listing]:
    """What a poll asks for."""
    listings = []
    for kind in kinds:
        if kind.name == "ConfigMap":
            listings += [] if namespaces else [Listing(kind, "kube-system", STATUS_CONFIG_MAP)]
        elif kind.name == "Namespace" and namespaces:
            listings += [Listing(kind, name, name) for name in namespaces]
        else:
            scopes = namespaces if namespaces and kind.namespaced else ("",)
            listings += [Listing(kind, scope, metadata_only=kind.name in _LINK_KINDS) for scope in scopes]
    return listings


def _scope(transport: Transport, connection: Connection) -> tuple[str, ...] | None:
    namespaces = readable_namespaces(transport, connection)
    if namespaces == ():
        raise SourceError(
            f"The credentials for {transport.server} may not list pods in the whole cluster. "
            "Apply deploy/rbac.yaml, or name the namespaces that they may read."
        )
    return namespaces


def _fetch(assembly: Assembly, transport: Transport, listings: list[Listing]) -> dict[str, Gap]:
    gaps = {}
    for listing, error in fetch_into(assembly, transport, listings):
        kind, gap = listing.kind, _gap(error)
        # Add-ons break on their own, and their outage must not blind us to the rest.
        is_add_on = kind.optional or kind.name in USAGE_KINDS
        is_signed_out = isinstance(error, ApiError) and error.status == 401
        if kind.name == "Pod" or is_signed_out or (gap.cause == "failed" and not is_add_on):
            raise error
        if not (kind.optional and gap.cause == "absent"):
            gaps[kind.name] = gap
    for name in gaps:
        assembly.forget(name)
    return gaps


def _gap(error: SourceError) -> Gap:
    status = error.status if isinstance(error, ApiError) else None
    return Gap("forbidden" if status == 403 else "absent" if status == 404 else "failed", str(error))
