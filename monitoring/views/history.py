"""The history charts of a node, a namespace or a workload."""

from django.http import HttpRequest

from monitoring.models import Cluster
from monitoring.usage.series import Series


def history(request: HttpRequest, cluster: Cluster, series: Series) -> None:
    """No history is stored yet."""
