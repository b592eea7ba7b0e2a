"""Interactive runtimes and their activity."""

from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster


def record(cluster: Cluster, snapshot: Snapshot) -> None:
    pass
