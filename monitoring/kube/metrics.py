"""Usage at one moment. Whatever is absent is unknown, never idle."""

from datetime import datetime

from monitoring.kube.record import Record


class Reading(Record, frozen=True, array_like=True):
    cpu_n: int  # nanocores: rounding to millicores would hide how idle a pod is
    memory_bytes: int


class Sample(Record, frozen=True):
    at: datetime | None = None  # the newest reading's own timestamp
    nodes: dict[str, Reading] = {}
    pods: dict[tuple[str, str], dict[str, Reading]] = {}  # by (namespace, pod), then by container

    def pod(self, namespace: str, name: str) -> Reading | None:
        containers = self.pods.get((namespace, name))
        if not containers:
            return None
        readings = containers.values()
        return Reading(sum(r.cpu_n for r in readings), sum(r.memory_bytes for r in readings))
