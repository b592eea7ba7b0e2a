"""What a check receives and returns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from monitoring.errors import InputError
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot


class Severity(IntEnum):
    INFO = 1
    WARNING = 2
    CRITICAL = 3

    def __str__(self) -> str:
        return self.name.lower()


class Subject(NamedTuple):
    """A finding's identity within its check. Without a namespace, only cluster-wide grants see it."""

    namespace: str
    kind: str
    name: str
    aspect: str = ""  # tells apart findings on one object: a container, a resource, a symptom


class Finding(msgspec.Struct, frozen=True, gc=False):
    """A finding with a namespace names nothing of other namespaces, since tenants read it."""

    subject: Subject
    severity: Severity
    message: str
    next_step: str
    numbers: dict[str, Any] = {}  # JSON values; keys end in their unit
    harm: float = 0.0  # ranks findings of one severity: roughly the cores, or 4 GiB units, at stake


@dataclass(frozen=True)
class Verdict:
    findings: Sequence[Finding] = ()
    # Subjects that could not be judged neither fire nor resolve. An empty aspect covers every aspect.
    unknown: Collection[Subject] = frozenset()
    missing: str = ""  # what data was lacking, for the page
    judged: bool = True

    @classmethod
    def lacking(cls, missing: str) -> "Verdict":
        """Nothing could be judged."""
        return cls(missing=missing, judged=False)


def check_selectors(setting: str, texts: Sequence[str]) -> None:
    for text in texts:
        try:
            selector = parse_selector(text)
        except InputError as error:
            raise InputError(f"{setting}: {error}") from None
        if not selector.requirements:
            raise InputError(f"{setting}: a blank selector would match everything")


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A check's thresholds. Each field's `Meta` yields its form field, API schema and docs row."""

    enabled: Annotated[bool, msgspec.Meta(description="Run this check.")] = True
    exempt_namespaces: Annotated[
        tuple[str, ...], msgspec.Meta(description="Namespaces to leave out; * is a wildcard.")
    ] = ()
    exempt_labels: Annotated[
        tuple[str, ...],
        msgspec.Meta(description="Label selectors; a matching workload, pod, namespace or node is left out."),
    ] = ()

    def __post_init__(self) -> None:
        check_selectors("exempt_labels", self.exempt_labels)


Fact = TypeVar("Fact")
S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Observation:
    snapshot: Snapshot
    now: datetime | None
    # Inputs beyond the snapshot, by type: recent samples, runtime activity, a placement plan.
    facts: Mapping[type, object] = field(default_factory=dict)
    # What this check reported last time, for thresholds that clear lower than they fire.
    firing: Collection[Subject] = frozenset()

    def fact(self, kind: type[Fact]) -> Fact | None:
        found = self.facts.get(kind)
        return found if isinstance(found, kind) else None


@dataclass(frozen=True)
class Check(Generic[S]):
    name: str
    title: str
    summary: str
    settings: type[S]
    run: Callable[[Observation, S], Verdict]
    # `sample` checks run every minute as well as with each poll; `plan` checks are too slow for a poll.
    cadence: Literal["sample", "poll", "plan"] = "poll"
    needs: tuple[type, ...] = ()  # the facts to load for it
    fix_page: str = ""  # URL name of the page that holds the fix; it takes the cluster's name
