"""A pod's state in a word, and why its request is what it is."""

from monitoring.kube import wording
from monitoring.kube.pods import Pod, PodSpec
from monitoring.kube.resources import CPU, MEMORY


def status_word(pod: Pod) -> str:
    if pod.delete_by and not pod.finished:
        return "Terminating"
    waiting = next((status.waiting_reason for status in pod.statuses if status.waiting_reason), "")
    return pod.reason or (pod.phase if pod.finished else waiting or pod.phase)


def request_note(spec: PodSpec) -> str:
    """Empty when the request is simply the sum of the running containers'."""
    notes = []
    for resource in (CPU, MEMORY):
        running = sum(c.requests.get(resource, 0) for c in spec.containers if c.role != "init")
        asked = spec.requests.get(resource, 0) - spec.overhead.get(resource, 0)
        inits = [c for c in spec.containers if c.role == "init"]
        if resource in spec.pod_level_requests:
            notes.append(f"{wording.amount(resource, asked)} set for the whole pod")
        elif asked > running and inits:
            largest = max(inits, key=lambda c: c.requests.get(resource, 0))
            notes.append(f"{wording.amount(resource, asked)} because of init container {largest.name}")
    return "; ".join(notes)
