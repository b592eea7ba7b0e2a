"""Which subjects a check's settings leave out."""

from fnmatch import fnmatchcase

from monitoring.checks.base import Settings, Subject
from monitoring.kube.pods import Ref
from monitoring.kube.record import Labels
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot


class Exemptions:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self._snapshot = snapshot
        self._namespaces = settings.exempt_namespaces
        self._selectors = [parse_selector(text) for text in settings.exempt_labels]

    def cover(self, subject: Subject) -> bool:
        if subject.namespace and any(fnmatchcase(subject.namespace, glob) for glob in self._namespaces):
            return True
        return any(
            selector.matches(labels) for selector in self._selectors for labels in self._labels(subject)
        )

    def _labels(self, subject: Subject) -> list[Labels]:
        """A pod's labels lie over its workload's and namespace's, so that `tier!=prod` means what it says."""
        snapshot = self._snapshot
        if not subject.namespace:
            node = snapshot.node_by_name.get(subject.name) if subject.kind == "Node" else None
            return [node.labels] if node else []
        pod = snapshot.pod_by_name.get((subject.namespace, subject.name)) if subject.kind == "Pod" else None
        ref = pod.workload if pod else Ref(subject.namespace, subject.kind, subject.name)
        namespace = snapshot.namespace_by_name.get(subject.namespace)
        inherited = namespace.labels if namespace else {}
        if workload := snapshot.workload_by_ref.get(ref):
            inherited = inherited | workload.labels | (workload.template.labels if workload.template else {})
        pods = [pod] if pod else snapshot.pods_by_workload.get(ref, [])
        return [inherited | pod.labels for pod in pods] or [inherited]
