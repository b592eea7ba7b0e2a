"""What checks know beyond one snapshot. Each type's loader is registered in an area's `facts`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from monitoring.kube.metrics import Reading
from monitoring.kube.pods import Ref
from monitoring.kube.record import Record

RECENT_USAGE_SPAN = timedelta(minutes=35)  # what the loader reads: more than the longest overload window


@dataclass(frozen=True)
class RecentNodeUsage:
    """Each node's minute readings as (time, reading), oldest first. A missed minute is absent."""

    readings: Mapping[str, Sequence[tuple[datetime, Reading]]]


class Activity(Record, frozen=True):
    """What has been seen of one interactive runtime."""

    reported_at: datetime | None = None  # the last activity according to its own platform
    busy_at: datetime | None = None  # the last reading with a busy CPU, GPU or network
    quiet: tuple[tuple[datetime, datetime], ...] = ()  # the unbroken runs of quiet readings since then
    gpu_share: float | None = None  # the latest reading of its busiest GPU


@dataclass(frozen=True)
class RuntimeActivity:
    by_runtime: Mapping[Ref, Activity]


class PodActivity(Record, frozen=True):
    """One pod's recent GPU and network use, where a source such as Prometheus has them."""

    gpu_share: float | None = None  # of its busiest GPU, from 0 to 1
    network_bytes_per_second: float | None = None


@dataclass(frozen=True)
class DeviceActivity:
    by_pod: Mapping[tuple[str, str], PodActivity]  # by (namespace, pod)
