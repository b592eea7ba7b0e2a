"""Following pods and nodes between polls, so that a 20-minute Spark job has a history and counts in plans."""

import logging
import zlib
from datetime import timedelta

import msgspec

from monitoring.errors import SourceError
from monitoring.kube.metrics import Sample
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster
from monitoring.sources.connection import Connection
from monitoring.usage.interim import Churn, Interim

logger = logging.getLogger(__name__)

READ_TIMEOUT = timedelta(seconds=30)


def at_its_busiest(cluster: Cluster, polled: Snapshot) -> Snapshot:
    """The pods and nodes of the minute when most was requested, between this poll and the next."""
    return _load(cluster, polled).busiest.applied_to(polled)


def advance(cluster: Cluster, polled: Snapshot, sample: Sample) -> Churn:
    """How the cluster now differs from the poll. Fetches the pods and nodes that are new."""
    if cluster.origin != Cluster.Origin.LIVE:
        return Churn()
    interim = _load(cluster, polled)
    try:
        interim = _caught_up(interim, cluster.connection, polled, sample)
    except SourceError as error:
        # The known pods' readings are still worth keeping, and the next sample asks again.
        logger.warning("New pods and nodes of %s could not be read: %s", cluster.name, error)
        return interim.latest
    packed = zlib.compress(msgspec.msgpack.encode(interim), 1)
    cluster.interims.update_or_create(after=polled.at, defaults={"packed": packed})
    return interim.latest


def _caught_up(interim: Interim, connection: Connection, polled: Snapshot, sample: Sample) -> Interim:
    from monitoring.sources.live import read_new_pods, read_nodes

    nodes = read_nodes(connection, timeout=READ_TIMEOUT) if interim.nodes_changed(polled, sample) else None
    names = interim.strangers(polled, sample)
    found = read_new_pods(connection, polled, names, timeout=READ_TIMEOUT) if names else polled
    pods = [found.pod_by_name[name] for name in names if name in found.pod_by_name]
    return interim.after(polled, sample, pods, found.workloads, nodes)


def _load(cluster: Cluster, polled: Snapshot) -> Interim:
    packed = (
        cluster.interims.filter(after=polled.at).values_list("packed", flat=True).first()
        if polled.at
        else None
    )
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Interim) if packed else Interim()
