"""Single objects of any kind, read and written by their target."""

import re
from typing import Any

import msgspec

from monitoring.errors import SourceError
from monitoring.kube.kinds import Kind, known_kind
from monitoring.sources.transport import JSON, Reply, Transport
from recommendations.actions.steps import Refusal
from recommendations.changes.change import Target

Object = dict[str, Any]

# Owner references are other people's text, and must not lead a path elsewhere.
_SEGMENT = r"(?!\.\.?(?:/|\Z))[^/]+"
_NAME, _API_VERSION = re.compile(_SEGMENT), re.compile(rf"{_SEGMENT}(?:/{_SEGMENT})?")


class _Resource(msgspec.Struct):
    name: str
    kind: str
    namespaced: bool


class _Resources(msgspec.Struct):
    resources: list[_Resource]


class ApiServer:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._discovered: dict[str, list[_Resource]] = {}

    def path(self, target: Target, *, collection: bool = False) -> str:
        if not (_NAME.fullmatch(target.name) and _API_VERSION.fullmatch(target.api_version)):
            raise Refusal(f"{target.api_version} {target.name} is not the name of an object.")
        return self._kind(target).path(target.namespace, "" if collection else target.name)

    def read(self, target: Target) -> Object | None:
        path = self.path(target)
        reply = self._transport.request("GET", path)
        if reply.status == 404:
            return None
        require_accepted(reply)
        found: Object = self._transport.decode(reply, path, dict)
        return found

    def pods(self, namespace: str, labels: dict[str, str]) -> list[Object]:
        query = {"labelSelector": ",".join(f"{key}={value}" for key, value in labels.items())}
        path = self.path(Target("v1", "Pod", "all", namespace), collection=True)
        return list(self._transport.get(path, dict, query)["items"])

    def send(self, method: str, path: str, body: Any, content_type: str = JSON, *, dry: bool) -> Reply:
        if method == "DELETE":
            # With a body, the server takes a deletion's options from it alone and ignores the query.
            return self._transport.request(method, path, body=body | ({"dryRun": ["All"]} if dry else {}))
        query = {"dryRun": "All"} if dry else None
        return self._transport.request(method, path, query=query, body=body, content_type=content_type)

    def _kind(self, target: Target) -> Kind:
        version = target.api_version
        if kind := known_kind(version, target.kind):
            return kind._replace(api_version=version)
        if version not in self._discovered:
            reply = self._transport.request("GET", f"/apis/{version}")
            require_accepted(reply)
            self._discovered[version] = self._transport.decode(reply, version, _Resources).resources
        for resource in self._discovered[version]:
            if resource.kind == target.kind and "/" not in resource.name:
                return Kind(target.kind, version, resource.name, resource.namespaced)
        raise Refusal(f"The cluster does not serve {target.kind} in {version}.")


def require_accepted(reply: Reply) -> None:
    """After a Refusal nothing was written. After a SourceError that is unknown."""
    if reply.ok:
        return
    message = f"The API server answered {reply.status}: {reply.message[:400] or 'no explanation'}"
    if reply.status == 403 and " cannot " in reply.message:
        message += ". See deploy/rbac-actions.yaml for the role that actions need"
    raise (SourceError if reply.status >= 500 else Refusal)(message.rstrip(".") + ".")
