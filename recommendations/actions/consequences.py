"""What a change disrupts, and who would undo it."""

from monitoring.kube import wording
from monitoring.kube.policies import Budget
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Release, Workload


def undone_by_release(release: Release | None) -> tuple[str, ...]:
    if release is None:
        return ()
    when = {
        "Argo CD": "at its next sync, and at once if self-heal is on",
        "Flux": "when it next reconciles",
        "Helm": "at its next upgrade",
    }[release.tool]
    return (f"This will be undone by {release.tool} ({release.name}) {when}. Change it at the source too.",)


def undone_by_hpa(snapshot: Snapshot, workload: Workload, replicas: int) -> tuple[str, ...]:
    if not snapshot.knows("HorizontalPodAutoscaler"):
        return ("Autoscalers could not be read, so it is unknown whether one will undo this.",)
    hpa = next((hpa for hpa in snapshot.hpas if hpa.target == workload.ref), None)
    if hpa is None:
        return ()
    if replicas == 0:
        if hpa.name.startswith("keda-hpa-"):
            return (f"This will be undone by KEDA ({hpa.name}) unless its ScaledObject is paused.",)
        return (f"HPA {hpa.name} pauses while there are no replicas.",)
    bounds = f"keeps between {hpa.min_replicas} and {hpa.max_replicas} replicas"
    if hpa.min_replicas <= replicas <= hpa.max_replicas:
        return (f"HPA {hpa.name} {bounds}, and will change the count as the load asks.",)
    return (f"This will be undone by HPA {hpa.name}, which {bounds}.",)


def budgets_of(snapshot: Snapshot, workload: Workload) -> list[Budget]:
    labels = workload.template.labels if workload.template else {}
    return snapshot.budgets_covering(workload.ref.namespace, labels)


def pods_that(verb: str, pods: int) -> tuple[str, ...]:
    return (f"{wording.count(pods, 'pod')} will {verb}.",) if pods > 0 else ()
