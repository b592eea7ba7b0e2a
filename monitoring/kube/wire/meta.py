"""What every object has."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from monitoring.errors import InputError
from monitoring.kube.constraints import Requirement, Selector
from monitoring.kube.pods import Owner
from monitoring.kube.record import Labels

DEFAULT_NAMESPACE = "default"  # where kubectl puts a manifest that names none

Time = Annotated[datetime, msgspec.Meta(tz=True)] | None
Count = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Long = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
Name = Annotated[str, msgspec.Meta(max_length=253)]
Quantities = dict[str, str | Long | float]


class Wire(msgspec.Struct, frozen=True, gc=False, rename="camel", omit_defaults=True):
    pass


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def is_custom(api_version: str) -> bool:
    group = group_of(api_version)
    return "." in group and not group.endswith(".k8s.io")


class OwnerReference(Wire, frozen=True):
    kind: str
    name: str
    uid: str = ""
    api_version: str = ""
    controller: bool = False

    def record(self) -> Owner:
        return Owner(self.kind, self.name, self.uid, self.api_version)


class Metadata(Wire, frozen=True):
    name: Name = ""
    generate_name: Name = ""
    namespace: Annotated[str, msgspec.Meta(pattern=r"^[-a-z0-9]{0,63}\Z")] = DEFAULT_NAMESPACE
    uid: str = ""
    generation: int = 0
    labels: Labels = {}
    annotations: dict[str, Any] = {}
    owner_references: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()
    creation_timestamp: Time = None
    deletion_timestamp: Time = None

    def with_blanks_filled(self) -> "Metadata":
        if not (self.name or self.generate_name):
            raise InputError("metadata.name is missing")
        name = self.name or self.generate_name.rstrip("-")
        return msgspec.structs.replace(self, name=name, namespace=self.namespace or DEFAULT_NAMESPACE)

    def owner(self) -> OwnerReference | None:
        """The controller, or else a custom resource: many operators don't mark themselves as one."""
        for reference in self.owner_references:
            if reference.controller:
                return reference
        return next((r for r in self.owner_references if is_custom(r.api_version)), None)


class Object(Wire, frozen=True):
    metadata: Metadata

    def times(self) -> list[datetime | None]:
        """The timestamps that show when a dump was taken."""
        return [self.metadata.creation_timestamp]


class Condition(Wire, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: Time = None
    last_heartbeat_time: Time = None


class Expression(Wire, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def record(self) -> Requirement:
        return Requirement(self.key, self.operator, self.values)


class LabelSelector(Wire, frozen=True):
    match_labels: Labels = {}
    match_expressions: tuple[Expression, ...] = ()


def selector_of(selector: LabelSelector | None) -> Selector | None:
    if selector is None:
        return None
    equal = [Requirement(key, "In", (value,)) for key, value in sorted(selector.match_labels.items())]
    return Selector((*equal, *(expression.record() for expression in selector.match_expressions)))
