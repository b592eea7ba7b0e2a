"""Tests a connection, and names each permission that it lacks."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import msgspec

from monitoring.errors import SourceError
from monitoring.kube.kinds import KINDS
from monitoring.kube.owners import WORKLOAD_KINDS
from monitoring.sources.connection import Connection
from monitoring.sources.discovery import readable_namespaces, served_kinds, server_version
from monitoring.sources.listing import Listing
from monitoring.sources.live import listings_of
from monitoring.sources.transport import CONNECTIONS, Transport

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class Permission(msgspec.Struct, frozen=True):
    verb: str
    resource: str
    group: str = ""
    namespace: str = ""  # empty for the whole cluster
    name: str = ""

    def __str__(self) -> str:
        what = ".".join(filter(None, (self.resource, self.group))) + (f"/{self.name}" if self.name else "")
        return f"{self.verb} {what}" + (f" in {self.namespace}" if self.namespace else "")


class AccessReport(msgspec.Struct, frozen=True):
    reachable: bool  # the server answered, and accepted the credentials
    error: str = ""  # why not
    version: str = ""
    missing: tuple[Permission, ...] = ()
    metrics_api: bool = False
    namespaces: tuple[str, ...] = ()  # set when only these will be read

    @property
    def usable(self) -> bool:
        """Whether a poll will finish. Any other missing permission only leaves a gap in it."""
        return self.reachable and not any(
            (p.verb, p.resource, p.group) == ("list", "pods", "") for p in self.missing
        )


class _Verdict(msgspec.Struct):
    allowed: bool


class _Review(msgspec.Struct):
    status: _Verdict


def check_access(connection: Connection, *, timeout: timedelta = timedelta(seconds=30)) -> AccessReport:
    """Never raises for a cluster that can't be reached: the report says why."""
    try:
        with Transport(connection, timeout) as transport, ThreadPoolExecutor(CONNECTIONS) as threads:
            version, kinds = server_version(transport), served_kinds(transport)
            namespaces = readable_namespaces(transport, connection) or ()
            needed = [
                p for listing in listings_of(kinds.values(), namespaces or None) for p in _needs(listing)
            ]
            verdicts = threads.map(partial(is_allowed, transport), needed)
            missing = tuple(p for p, allowed in zip(needed, verdicts, strict=True) if not allowed)
            metrics_api = transport.request("GET", f"/apis/{KINDS['PodMetrics'].api_version}").ok
    except SourceError as error:
        return AccessReport(reachable=False, error=str(error))
    return AccessReport(True, "", version, missing, metrics_api, namespaces)


def is_allowed(transport: Transport, permission: Permission) -> bool:
    reply = transport.request("POST", _REVIEWS, body={"spec": {"resourceAttributes": permission}})
    return transport.decode(reply, _REVIEWS, _Review).status.allowed


def _needs(listing: Listing) -> list[Permission]:
    kind = listing.kind
    # Between polls, new pods and their owners are fetched by name.
    verbs = (
        ["get"] if listing.name else ["list", "get"] if kind.name in ("Pod", *WORKLOAD_KINDS) else ["list"]
    )
    return [Permission(verb, kind.plural, kind.group, listing.namespace, listing.name) for verb in verbs]
