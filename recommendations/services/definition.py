"""What a service is made of, its sizes and its schedule."""

import json
import math
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.kube.pods import Ref
from recommendations.planners.stagger import cron

Size = Literal["small", "medium", "large"]
Pattern = Annotated[str, Meta(max_length=400)]
Replicas = Annotated[
    dict[Pattern, Annotated[int, Meta(ge=1, le=10_000)]],
    Meta(
        max_length=500,
        description="By NAME, NAMESPACE/NAME or NAMESPACE/KIND/NAME; the most exact match counts.",
    ),
]
_Field = Annotated[str, Meta(max_length=200, pattern=r"^(spec(\.[\w-]+)+)?\Z")]
_Text = Annotated[str, Meta(max_length=200)]

SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig", "Rollout")
_SHARES: dict[Size, float] = {"small": 0.25, "medium": 0.5, "large": 1}
_LOOK_BACK_DAYS = 8


class Turn(NamedTuple):
    at: datetime
    quiesces: bool


class ServiceSpec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    workloads: Annotated[
        tuple[Pattern, ...],
        Meta(max_length=500, description="NAMESPACE/NAME or NAMESPACE/KIND/NAME; * is a wildcard."),
    ] = ()
    sizes: Annotated[
        dict[Size, Replicas],
        Meta(
            description='Replicas, such as {"small": {"api": 1, "db": 3}}. Otherwise large is what '
            "a workload had at first, medium a half and small a quarter; StatefulSets stay as they are."
        ),
    ] = {}
    quiesce_at: Annotated[_Text, Meta(description="A cron schedule, such as 0 20 * * mon-fri.")] = ""
    resume_at: Annotated[_Text, Meta(description="A cron schedule, such as 0 7 * * mon-fri.")] = ""
    time_zone: Annotated[_Text, Meta(description="Of those schedules, such as Europe/Paris.")] = "UTC"
    operator_size_field: Annotated[
        _Field,
        Meta(description="Where an operator owns workloads: its resource's field, such as spec.scaleConfig."),
    ] = ""
    operator_sizes: Annotated[
        dict[Size, _Text | int], Meta(description="That field's value for each size, if not the size's name.")
    ] = {}
    operator_quiesce_field: Annotated[
        _Field, Meta(description="The field that stops it, such as spec.shutdown.")
    ] = ""
    operator_quiesce_value: Annotated[
        _Text,
        Meta(
            min_length=1, description='Its value while quiesced: true, 0, Stopped, or "true" for the string.'
        ),
    ] = "true"

    def __post_init__(self) -> None:
        for pattern in self.workloads:
            if len(parts := pattern.split("/")) not in (2, 3) or not all(map(str.strip, parts)):
                raise InputError(f"Write {pattern!r} as NAMESPACE/NAME or NAMESPACE/KIND/NAME.")
        cron.zone_named(self.time_zone)
        for schedule in filter(None, (self.quiesce_at, self.resume_at)):
            cron.parse(schedule, self.time_zone)
        if self.quiesce_value is None or isinstance(self.quiesce_value, dict | list | float):
            raise InputError("operator_quiesce_value must be a word, a whole number, true or false.")

    def covers(self, ref: Ref) -> bool:
        return any(_matches(pattern, ref) for pattern in self.workloads)

    def reaches(self, namespace: str) -> bool:
        """Whether it could cover anything there."""
        return any(fnmatchcase(namespace.lower(), p.lower().split("/")[0].strip()) for p in self.workloads)

    @property
    def quiesce_value(self) -> Any:
        try:
            return json.loads(self.operator_quiesce_value)
        except ValueError:
            return self.operator_quiesce_value

    def latest_turn(self, now: datetime) -> Turn | None:
        """The last scheduled time up to now. If both fall on one minute, the service runs."""
        start = (now.astimezone(UTC) - timedelta(days=_LOOK_BACK_DAYS)).replace(
            hour=0, minute=0, second=0, microsecond=0
        )
        turns = []
        for text, quiesces in ((self.resume_at, False), (self.quiesce_at, True)):
            if text:
                schedule = cron.parse(text, self.time_zone)
                hours = schedule.hour_starts(start, _LOOK_BACK_DAYS + 1)
                times = (start + timedelta(minutes=hour + m) for hour in hours for m in schedule.minutes)
                turns += [Turn(at, quiesces) for at in times if at <= now]
        return max(turns, key=lambda turn: turn.at, default=None)


def _matches(pattern: str, ref: Ref) -> bool:
    parts = [part.strip() for part in pattern.lower().split("/")]
    found = {1: [ref.name], 2: [ref.namespace, ref.name]}.get(len(parts), ref)
    return len(parts) <= 3 and all(fnmatchcase(a.lower(), b) for a, b in zip(found, parts, strict=True))


def replicas_for(counts: dict[str, int], ref: Ref) -> int | None:
    """The most exact pattern that matches counts."""
    matching = [pattern for pattern in counts if _matches(pattern, ref)]
    return counts[max(matching, key=lambda p: ("*" not in p, len(p)))] if matching else None


def default_replicas(size: Size, original: int) -> int:
    return max(1, math.ceil(original * _SHARES[size]))
