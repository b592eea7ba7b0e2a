"""What an API server serves, and how much of it the credentials may see."""

from concurrent.futures import ThreadPoolExecutor

import msgspec

from monitoring.kube.kinds import KINDS, Kind
from monitoring.kube.wire.meta import Object
from monitoring.sources.connection import MAX_NAMESPACES, Connection
from monitoring.sources.transport import CONNECTIONS, Transport

_NAMESPACE_LISTS = (KINDS["Namespace"].path(), "/apis/project.openshift.io/v1/projects")


class _Version(msgspec.Struct, rename="camel"):
    git_version: str


class _GroupVersion(msgspec.Struct, rename="camel"):
    group_version: str


class _Group(msgspec.Struct):
    name: str
    versions: list[_GroupVersion]


class _Groups(msgspec.Struct):
    groups: list[_Group]


class _Objects(msgspec.Struct):
    items: list[Object]


def server_version(transport: Transport) -> str:
    return transport.get("/version", _Version).git_version


def served_kinds(transport: Transport) -> dict[str, Kind]:
    """Our kinds whose group is installed, in the version that we know or else the server's preferred one.

    Permissions are checked before existence, so a 403 alone can't tell a missing add-on from a forbidden one.
    """
    groups = transport.get("/apis", _Groups).groups
    versions = {"": ["v1"]} | {group.name: [v.group_version for v in group.versions] for group in groups}
    return {
        name: kind if kind.api_version in served else kind._replace(api_version=served[0])
        for name, kind in KINDS.items()
        if (served := versions.get(kind.group))
    }


def readable_namespaces(transport: Transport, connection: Connection) -> tuple[str, ...] | None:
    """The namespaces to read: None for the whole cluster, and empty if no pods may be listed anywhere."""

    def may_list_pods(namespace: str) -> bool:
        return transport.request("GET", KINDS["Pod"].path(namespace), query={"limit": 1}).status != 403

    if connection.namespaces:
        return connection.namespaces
    if may_list_pods(""):
        return None
    for path in _NAMESPACE_LISTS:
        reply = transport.request("GET", path)
        names = (
            [item.metadata.name for item in transport.decode(reply, path, _Objects).items] if reply.ok else []
        )
        if 0 < len(names) <= MAX_NAMESPACES:
            with ThreadPoolExecutor(CONNECTIONS) as threads:
                allowed = threads.map(may_list_pods, names)
                return tuple(name for name, is_allowed in zip(names, allowed, strict=True) if is_allowed)
    return ()
