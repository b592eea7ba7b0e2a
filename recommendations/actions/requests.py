"""What can be asked for. In JSON, the field `action` names the type."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.kube.pods import Ref
from recommendations.planners.rebalance.plan import Basis
from recommendations.services.definition import Replicas, Size

Name = Annotated[str, Meta(max_length=300, pattern=r"^[^\x00]*$")]
Id = Annotated[int, Meta(ge=1, le=2**31 - 1)]


class Request(msgspec.Struct, frozen=True, kw_only=True, tag_field="action", forbid_unknown_fields=True):
    @property
    def tag(self) -> str:
        return str(self.__struct_config__.tag)


class Narrowed(Request, frozen=True, kw_only=True):
    """A field that is left empty matches everything."""

    namespace: Name = ""
    kind: Name = ""
    name: Name = ""

    def covers(self, ref: Ref) -> bool:
        wanted = (self.namespace, self.kind, self.name)
        return all(part in ("", found) for part, found in zip(wanted, ref, strict=True))

    @property
    def scope(self) -> str:
        if self.name:
            return f" of {'/'.join(filter(None, (self.namespace, self.name)))}"
        return f" in {self.namespace}" if self.namespace else ""


class Rebalance(Request, frozen=True, kw_only=True, tag="rebalance"):
    by: Basis = "requests"
    job: Annotated[Id, Meta(description="The job that planned with other options.")] | None = None


class Rightsize(Narrowed, frozen=True, kw_only=True, tag="rightsize"):
    id: Annotated[Id, Meta(description="One recommendation.")] | None = None
    q: Name = ""
    lower_limits: bool = False


class Stagger(Narrowed, frozen=True, kw_only=True, tag="stagger"):
    pass


class ApplyQuotas(Request, frozen=True, kw_only=True, tag="apply-quotas"):
    namespace: Name = ""
    preset: Literal["", "small", "medium", "large"] = ""

    def __post_init__(self) -> None:
        if self.preset and not self.namespace:
            raise InputError("A preset is for one namespace, so name it.")


class Scale(Request, frozen=True, kw_only=True, tag="scale"):
    service: Name
    size: Size | Literal["custom"]
    replicas: Replicas = {}

    def __post_init__(self) -> None:
        if (self.size == "custom") != bool(self.replicas):
            raise InputError("Give `replicas` with the size `custom`, and only with it.")


class Quiesce(Request, frozen=True, kw_only=True, tag="quiesce"):
    service: Name


class Resume(Request, frozen=True, kw_only=True, tag="resume"):
    service: Name


class StopRuntime(Request, frozen=True, kw_only=True, tag="stop-runtime"):
    namespace: Name
    kind: Name
    name: Name

    @property
    def ref(self) -> Ref:
        return Ref(self.namespace, self.kind, self.name)


class CleanUp(Narrowed, frozen=True, kw_only=True, tag="clean-up"):
    symptom: Literal["", "failed", "crash-loop", "oom-killed", "unscheduled", "not-starting"] = ""


class ForceDelete(Request, frozen=True, kw_only=True, tag="force-delete"):
    """The pods of one workload that are stuck Terminating."""

    namespace: Name
    kind: Name
    name: Name


class Undo(Narrowed, frozen=True, kw_only=True, tag="undo"):
    of: Annotated[Id, Meta(description="The action to undo.")]


AnyRequest = (
    Rebalance
    | Rightsize
    | Stagger
    | ApplyQuotas
    | Scale
    | Quiesce
    | Resume
    | StopRuntime
    | CleanUp
    | ForceDelete
    | Undo
)


def parse_request(fields: Any, *, strict: bool = True) -> AnyRequest:
    try:
        request: AnyRequest = msgspec.convert(fields, AnyRequest, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
    return request
