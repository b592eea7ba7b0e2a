"""The demo cluster."""

from monitoring.models import Cluster


def create() -> Cluster:
    return Cluster.objects.create(name="demo", origin=Cluster.Origin.DEMO)
