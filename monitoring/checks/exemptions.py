"""Which subjects a check's settings leave out."""

from fnmatch import fnmatchcase

from monitoring.checks.base import Settings, Subject
from monitoring.kube.snapshot import Snapshot


class Exemptions:
    def __init__(self, snapshot: Snapshot, settings: Settings) -> None:
        self._snapshot = snapshot
        self._namespaces = settings.exempt_namespaces

    def cover(self, subject: Subject) -> bool:
        return bool(subject.namespace) and any(fnmatchcase(subject.namespace, g) for g in self._namespaces)
