"""How a pod hangs, if it does."""

from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from msgspec import Meta

from monitoring.checks.base import Settings, Severity
from monitoring.checks.phrases import kubectl, listing, sentence
from monitoring.kube import wording
from monitoring.kube.pods import ContainerStatus, Pod, Termination
from monitoring.kube.resources import MEMORY

TERMINATING, CRASH_LOOP, OOM_KILLED = "terminating", "crash-loop", "oom-killed"
FAILED, UNSCHEDULED, NOT_STARTING = "failed", "unscheduled", "not-starting"
PARTLY_FAILED = "partly-failed"

# The kubelet's back-off ends at five minutes, and resets after ten good ones.
BACK_OFF_RESET = timedelta(minutes=10)
RESTARTS_OF_A_LOOP = 3
START_ERRORS = frozenset(
    {
        "ImagePullBackOff",
        "ErrImagePull",
        "InvalidImageName",
        "CreateContainerConfigError",
        "CreateContainerError",
    }
)


class HangingSettings(Settings, frozen=True, kw_only=True):
    terminating_minutes: Annotated[
        int,
        Meta(ge=1, le=10_080, description="Time past its grace period after which a deleted pod is stuck."),
    ] = 5
    pending_minutes: Annotated[
        int, Meta(ge=1, le=10_080, description="Time after which a Pending pod is reported.")
    ] = 15
    oom_hours: Annotated[int, Meta(ge=1, le=720, description="How long an OOM kill is reported.")] = 24


class Symptom(NamedTuple):
    name: str
    severity: Severity
    description: str  # follows "Pod NAME"
    next_step: str


def symptom_of(pod: Pod, now: datetime | None, settings: HangingSettings) -> Symptom | None:
    """The most telling one. Those that rest on a duration need `now`."""
    if pod.delete_by:
        late = now - pod.delete_by if now else timedelta()
        return _terminating(pod, late) if late >= timedelta(minutes=settings.terminating_minutes) else None
    if pod.phase == "Succeeded":
        return None
    for status in pod.statuses:
        if not pod.finished and _is_looping(status, now):
            return _crash_loop(pod, status)
    for status in pod.statuses:
        for end in (status.terminated, status.last_terminated):
            if end and end.reason == "OOMKilled" and _within(end, now, timedelta(hours=settings.oom_hours)):
                return _oom_killed(pod, status, end, now)
    if pod.phase == "Failed":
        return _failed(pod)
    if pod.phase == "Pending":
        waited = now - pod.created_at if now and pod.created_at else timedelta()
        if waited < timedelta(minutes=settings.pending_minutes):
            return None
        state = f"has been Pending for {wording.duration(waited)}"
        return _not_starting(pod, state) if pod.node else _unscheduled(pod, state)
    if any(status.waiting_reason in START_ERRORS for status in pod.statuses):
        return _not_starting(pod, "can't restart")
    for status in pod.statuses:
        end = status.terminated
        if now and end and end.exit_code and end.finished_at and now - end.finished_at > BACK_OFF_RESET:
            return _partly_failed(pod, status.name, end)
    return None


def _within(end: Termination, now: datetime | None, span: timedelta) -> bool:
    return bool(now and end.finished_at and now - end.finished_at <= span)


def _is_looping(status: ContainerStatus, now: datetime | None) -> bool:
    """A looping container is also seen between back-offs: just started, or just ended."""
    if status.waiting_reason == "CrashLoopBackOff":
        return True
    end = status.terminated or status.last_terminated
    if status.restarts < RESTARTS_OF_A_LOOP or not (
        end and end.exit_code and end.started_at and end.finished_at
    ):
        return False
    return end.finished_at - end.started_at < BACK_OFF_RESET and _within(end, now, BACK_OFF_RESET / 2)


def _ending(end: Termination) -> str:
    code = "" if end.exit_code is None else f"exit code {end.exit_code}"
    return ", ".join(filter(None, [end.reason, code]))


def _about(pod: Pod, *arguments: str) -> str:
    return kubectl("-n", pod.namespace, *arguments)


def _terminating(pod: Pod, late: timedelta) -> Symptom:
    description = f"is stuck Terminating, {wording.duration(late)} past its grace period."
    if pod.finalizers:
        description += f" It waits for finalizer {listing(pod.finalizers)}."
        next_step = "Check the controller that owns the finalizer. Force deletion does not remove finalizers."
    else:
        next_step = "Check the kubelet on its node. Force deletion is safe only once its process has stopped."
    return Symptom(TERMINATING, Severity.WARNING, description, next_step)


def _crash_loop(pod: Pod, status: ContainerStatus) -> Symptom:
    end, times = status.terminated or status.last_terminated, wording.count(status.restarts, "time")
    description = f"is in a crash loop: container {status.name} has restarted {times}"
    description += f" (last: {_ending(end)})." if end and _ending(end) else "."
    if end and end.reason == "OOMKilled":
        next_step = _more_memory(pod, status.name)
    else:
        next_step = f"Read why it stopped: {_about(pod, 'logs', pod.name, '-c', status.name, '--previous')}."
    return Symptom(CRASH_LOOP, Severity.WARNING, description, next_step)


def _oom_killed(pod: Pod, status: ContainerStatus, end: Termination, now: datetime | None) -> Symptom:
    ago = wording.duration(max(now - end.finished_at, timedelta()) if now and end.finished_at else None)
    description = f"had container {status.name} OOM-killed {ago} ago."
    return Symptom(OOM_KILLED, Severity.WARNING, description, _more_memory(pod, status.name))


def _more_memory(pod: Pod, container: str) -> str:
    own = next((c.limits.get(MEMORY) for c in pod.spec.containers if c.name == container), None)
    if limit := own or pod.spec.pod_level_limits.get(MEMORY):
        return f"Raise the memory limit of {container} above {wording.memory(limit)}, or find what leaks."
    return f"{container} has no memory limit, so its node ran out: raise its request to what it really uses."


def _failed(pod: Pod) -> Symptom:
    ends = [status.terminated for status in pod.statuses if status.terminated and status.terminated.exit_code]
    cause = pod.reason or (_ending(ends[0]) if ends else "")
    description = "was Evicted" if pod.reason == "Evicted" else f"failed ({cause})" if cause else "failed"
    description += f": {sentence(pod.message)}" if pod.message else "."
    next_step = (
        f"Find the cause with {_about(pod, 'describe', 'pod', pod.name)}, then delete the pod. "
        "That tidies up, but frees no CPU or memory."
    )
    return Symptom(FAILED, Severity.INFO, description, next_step)


def _partly_failed(pod: Pod, container: str, end: Termination) -> Symptom:
    """Typically a Job's pod that a proxy beside it keeps alive."""
    description = (
        f"is still Running, but container {container} failed ({_ending(end)}) and was not restarted."
    )
    next_step = f"Read why with {_about(pod, 'logs', pod.name, '-c', container)}, then delete the pod."
    return Symptom(PARTLY_FAILED, Severity.WARNING, description, next_step)


def _unscheduled(pod: Pod, state: str) -> Symptom:
    if gates := pod.spec.scheduling_gates:
        description = f"{state}, held back by scheduling gate {listing(gates)}."
        return Symptom(UNSCHEDULED, Severity.INFO, description, "Check the controller that lifts the gate.")
    reason = next((c.message or c.reason for c in pod.conditions if c.type == "PodScheduled"), "")
    if not reason:
        description = f"{state}, and no scheduler has looked at it."
        return Symptom(
            UNSCHEDULED, Severity.WARNING, description, f"Check that {pod.spec.scheduler_name} runs."
        )
    return Symptom(
        UNSCHEDULED,
        Severity.WARNING,
        f"{state}. The scheduler says: {sentence(reason)}",
        "Make room, lower its requests or relax its placement rules, as the scheduler's reason suggests.",
    )


def _not_starting(pod: Pod, state: str) -> Symptom:
    waiting = [status for status in pod.statuses if status.waiting_reason not in ("", "PodInitializing")]
    description = f"{state} on its node"
    description += f": container {waiting[0].name} is in {waiting[0].waiting_reason}." if waiting else "."
    next_step = (
        f"Its events name the image, volume or secret at fault: {_about(pod, 'describe', 'pod', pod.name)}."
    )
    return Symptom(NOT_STARTING, Severity.WARNING, description, next_step)
