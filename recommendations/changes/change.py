"""The one description of a change to an object, from which every form of it is derived."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from monitoring.kube.record import Record
from monitoring.kube.workloads import Workload


class Target(Record, frozen=True):
    api_version: str
    kind: str
    name: str
    namespace: str = ""
    uid: str = ""  # when known, a write refuses another object of the same name

    @classmethod
    def of(cls, workload: Workload) -> "Target":
        ref = workload.ref
        return cls(workload.api_version, ref.kind, ref.name, ref.namespace, workload.uid)

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def is_custom(self) -> bool:
        """Whether it may be a custom resource, whose lists the API server can't merge by name."""
        return "." in self.group


class Item(Record, frozen=True):
    """A named entry of a list, such as a container, and its position when the change was planned."""

    name: str
    index: int


class Edit(Record, frozen=True):
    """The value at a path, before and after. `None` means absent, and the empty path is the whole object."""

    path: tuple[str | Item, ...]
    before: Any
    after: Any


class Change(Record, frozen=True):
    target: Target
    edits: tuple[Edit, ...]

    @classmethod
    def creating(cls, target: Target, fields: dict[str, Any]) -> "Change":
        """A new object. `fields` is its manifest without the parts that `target` gives."""
        return cls(target, (Edit((), None, fields),))

    @property
    def creates(self) -> bool:
        return any(not edit.path and edit.before is None for edit in self.edits)

    @property
    def deletes(self) -> bool:
        return any(not edit.path and edit.after is None for edit in self.edits)

    def undo(self) -> "Change":
        return Change(
            self.target, tuple(replace(e, before=e.after, after=e.before) for e in reversed(self.edits))
        )


def combine(changes: Iterable[Change]) -> list[Change]:
    """One change per object, so that a workload with several containers rolls out once."""
    edits: dict[Target, tuple[Edit, ...]] = {}
    for change in changes:
        edits[change.target] = edits.get(change.target, ()) + change.edits
    return [Change(target, joined) for target, joined in edits.items()]
