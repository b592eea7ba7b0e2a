"""What the planner says about one container. Nothing here needs numpy."""

from typing import Literal

import msgspec

from monitoring.kube import wording
from monitoring.kube.pods import Container, Ref
from monitoring.kube.record import Record
from monitoring.kube.resources import CPU, MEMORY
from monitoring.kube.workloads import Release
from recommendations.changes.change import Change
from recommendations.planners.rightsize.profiles import ProfileName

SIZED = (CPU, MEMORY)


class Size(Record, frozen=True):
    request: int | None
    limit: int | None


class Sizes(Record, frozen=True):
    cpu: Size = msgspec.field(name="cpu_m")
    memory: Size = msgspec.field(name="memory_bytes")

    @classmethod
    def of(cls, container: Container) -> "Sizes":
        return cls(
            *(Size(container.requests.get(name), container.limits.get(name) or None) for name in SIZED)
        )

    def __getitem__(self, resource: str) -> Size:
        return self.cpu if resource == CPU else self.memory

    def applied_to(self, container: Container) -> Container:
        requests = {name: value for name in SIZED if (value := self[name].request) is not None}
        limits = {name: value for name in SIZED if (value := self[name].limit) is not None}
        return msgspec.structs.replace(
            container, requests=container.requests | requests, limits=container.limits | limits
        )

    def steps_to(self, other: "Sizes") -> list[str]:
        steps = []
        for resource in SIZED:
            for figure in ("request", "limit"):
                old, new = getattr(self[resource], figure), getattr(other[resource], figure)
                if old != new:
                    verb = "set" if old is None else "raise" if new > old else "cut"
                    origin = "" if old is None else f" from {wording.amount(resource, old)}"
                    steps.append(
                        f"{verb} the {label(resource)} {figure}{origin} to {wording.amount(resource, new)}"
                    )
        return steps


UNSET = Sizes(Size(None, None), Size(None, None))


def label(resource: str) -> str:
    return "CPU" if resource == CPU else resource


class Needs(Record, frozen=True):
    """What usage alone calls for, before the present values and the cluster's rules have their say."""

    cpu_request_m: int
    cpu_limit_m: int
    memory_request_bytes: int
    memory_limit_bytes: int

    def request(self, resource: str) -> int:
        return self.cpu_request_m if resource == CPU else self.memory_request_bytes

    def limit(self, resource: str) -> int:
        return self.cpu_limit_m if resource == CPU else self.memory_limit_bytes


class Note(Record, frozen=True):
    """A risk is harm being done now, a conflict a guardrail that can't be met, a blocker a hard bound."""

    kind: Literal["reason", "risk", "conflict", "blocker"]
    text: str


class Score(Record, frozen=True):
    """How one set of values would have done. A figure is None where its value is not set."""

    sizes: Sizes
    cpu_time_over_request: float | None
    cpu_demand_over_request: float | None
    hours_over_memory_request: int | None
    hours_over_memory_limit: int | None


class BackTest(Record, frozen=True):
    """Advice from the earlier days only, scored on the later ones."""

    earlier_days: int
    later_days: int
    advised: Score
    present: Score
    with_lower_limit: Score | None

    @property
    def method(self) -> str:
        earlier, later = (wording.count(days, "day") for days in (self.earlier_days, self.later_days))
        return f"Advice from the first {earlier}, scored on the last {later}"

    @property
    def summary(self) -> str:
        hours = self.advised.hours_over_memory_limit
        memory = "had no limit" if hours is None else "stayed under the limit"
        if hours:
            memory = f"went over the limit in {wording.count(hours, 'hour')}"
        cpu = wording.percent(self.advised.cpu_time_over_request)
        return f"CPU was over the request {cpu} of the time; memory {memory}."


class Observed(Record, frozen=True):
    span_hours: int
    covered_hours: float
    cpu_mean_m: float
    cpu_peak_m: float
    memory_peak_bytes: int
    true_peaks: bool


class Option(Record, frozen=True):
    """Values to apply. Freed capacity is of all replicas, and negative for a raise."""

    sizes: Sizes
    notes: tuple[Note, ...] = ()
    cpu_freed_m: int = 0
    memory_freed_bytes: int = 0
    change: Change | None = None  # None when nothing changes, or there is no template to patch

    @property
    def is_blocked(self) -> bool:
        return any(note.kind == "blocker" for note in self.notes)


class Advice(Record, frozen=True):
    workload: Ref
    container: str
    profile: ProfileName
    present: Sizes
    replicas: float = 1
    advised: Option | None = None
    declined: str = ""  # why there is no advice
    with_lower_limit: Option | None = None  # the separate choice that also lowers the memory limit
    observed: Observed | None = None
    needs: Needs | None = None
    back_test: BackTest | None = None
    release: Release | None = None

    @property
    def is_met(self) -> bool:
        return self.advised is not None and self.advised.sizes == self.present

    @property
    def summary(self) -> str:
        return self.summary_of(self.advised)

    def summary_of(self, option: Option | None) -> str:
        if option is None:
            return self.declined
        steps = self.present.steps_to(option.sizes)
        if not steps:
            return "The present values match the advice."
        sentence = ", ".join(steps)
        return f"{sentence[0].upper()}{sentence[1:]}."

    def option(self, lower_limit: bool) -> Option | None:
        return (self.with_lower_limit if lower_limit else None) or self.advised
