"""Pods and their status."""

from datetime import datetime

from monitoring.kube.pods import ContainerStatus, Termination
from monitoring.kube.wire.meta import Condition, Count, Long, Object, Quantities, Time, Wire
from monitoring.kube.wire.specs import Requirements, Spec


class Running(Wire, frozen=True):
    started_at: Time = None


class Waiting(Wire, frozen=True):
    reason: str = ""


class Terminated(Wire, frozen=True):
    reason: str = ""
    exit_code: Long | None = None
    started_at: Time = None
    finished_at: Time = None

    def record(self) -> Termination:
        return Termination(self.reason, self.exit_code, self.started_at, self.finished_at)


class State(Wire, frozen=True):
    running: Running = Running()
    waiting: Waiting = Waiting()
    terminated: Terminated | None = None


class ContainerReport(Wire, frozen=True):
    name: str = ""
    restart_count: Count = 0
    state: State = State()
    last_state: State = State()
    resources: Requirements | None = None
    allocated_resources: Quantities | None = None

    def record(self) -> ContainerStatus:
        state, last = self.state, self.last_state.terminated
        return ContainerStatus(
            self.name,
            self.restart_count,
            state.running.started_at,
            state.waiting.reason,
            state.terminated.record() if state.terminated else None,
            last.record() if last else None,
        )


class PodStatus(Wire, frozen=True):
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    nominated_node_name: str = ""
    resize: str = ""  # replaced by a condition in 1.33
    start_time: Time = None
    conditions: tuple[Condition, ...] = ()
    init_container_statuses: tuple[ContainerReport, ...] = ()
    container_statuses: tuple[ContainerReport, ...] = ()

    @property
    def resize_is_infeasible(self) -> bool:
        return self.resize == "Infeasible" or any(
            c.type == "PodResizePending" and c.reason == "Infeasible" for c in self.conditions
        )


class PodObject(Object, frozen=True):
    spec: Spec = Spec()
    status: PodStatus = PodStatus()

    def times(self) -> list[datetime | None]:
        times = [self.metadata.creation_timestamp, *(c.last_transition_time for c in self.status.conditions)]
        for report in self.status.init_container_statuses + self.status.container_statuses:
            times.append(report.state.running.started_at)
            for ended in (report.state.terminated, report.last_state.terminated):
                if ended:
                    times += ended.started_at, ended.finished_at
        return times
