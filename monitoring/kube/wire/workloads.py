"""The owners of pods."""

from datetime import datetime
from typing import Any

import msgspec

from monitoring.kube.wire.meta import Condition, Count, LabelSelector, Object, Time, Wire
from monitoring.kube.wire.specs import PodTemplate

_TEMPLATE_SEARCH_DEPTH = 5


class Target(Wire, frozen=True):
    kind: str = ""
    name: str = ""


class JobSpec(Wire, frozen=True):
    template: PodTemplate | None = None
    parallelism: Count = 1


class JobTemplate(Wire, frozen=True):
    spec: JobSpec = JobSpec()


class WorkloadSpec(Wire, frozen=True):
    """The fields of every built-in owner; each kind sets some of them."""

    template: PodTemplate | None = None
    selector: dict[str, Any] | None = None
    replicas: Count = 1
    parallelism: Count = 1
    suspend: bool = False
    schedule: str = ""
    time_zone: str = ""
    concurrency_policy: str = "Allow"
    job_template: JobTemplate = JobTemplate()
    workload_ref: Target | None = None

    def label_selector(self, kind: str) -> LabelSelector | None:
        if self.selector is None:
            return None
        is_plain_map = kind in ("ReplicationController", "DeploymentConfig")
        return msgspec.convert(
            {"matchLabels": self.selector} if is_plain_map else self.selector, LabelSelector
        )


class WorkloadStatus(Wire, frozen=True):
    start_time: Time = None
    completion_time: Time = None
    ready_replicas: Count = 0
    number_ready: Count = 0  # a DaemonSet's
    conditions: tuple[Condition, ...] = ()


class WorkloadObject(Object, frozen=True):
    spec: WorkloadSpec = WorkloadSpec()
    status: WorkloadStatus = WorkloadStatus()

    def times(self) -> list[datetime | None]:
        return [self.metadata.creation_timestamp, *(c.last_transition_time for c in self.status.conditions)]


class PodTemplateObject(Object, frozen=True):
    template: PodTemplate = PodTemplate()


class CustomObject(Object, frozen=True):
    spec: Any = None

    def find_template(self) -> tuple[str, Any] | None:
        """The shallowest pod template in the spec, with its JSON pointer."""
        level = [("/spec", self.spec)]
        for _ in range(_TEMPLATE_SEARCH_DEPTH):
            level = [
                (f"{path}/{key.replace('~', '~0').replace('/', '~1')}", child)
                for path, parent in level
                if isinstance(parent, dict)
                for key, child in parent.items()
            ]
            for path, value in level:
                match value:
                    case {"spec": {"containers": [_, *_]}}:
                        return path, value
        return None

    def replicas(self) -> int | None:
        replicas = self.spec.get("replicas")
        return replicas if isinstance(replicas, int) and 0 <= replicas < 2**31 else None
