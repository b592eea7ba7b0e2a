"""Who may plan for what."""

from django.http import HttpRequest

from monitoring.models import Cluster
from monitoring.web.access import cluster_for, site_admin


def planned_cluster(request: HttpRequest, name: str | None) -> Cluster | None:
    """No name means a cluster that doesn't exist yet, which is for those who may add one."""
    if name is None:
        site_admin(request)
        return None
    return cluster_for(request, name, "cluster")
