"""A cluster's Prometheus: setting it up, testing it, and asking it what runtimes are doing."""

import logging
from datetime import datetime

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.checks.facts import DeviceActivity
from monitoring.collecting import snapshots
from monitoring.errors import ExplainedError, InputError
from monitoring.jobs import queue
from monitoring.jobs.running import Run
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Job, Source, User
from monitoring.sources.prometheus.config import KIND, Prometheus

logger = logging.getLogger(__name__)

READ_JOB = "read-prometheus"
TEST_JOB = "test-prometheus"
ACTIVITY_TIMEOUT_SECONDS = 10


class PrometheusStatus(msgspec.Struct, frozen=True):
    """All that is shown of the configuration: no secrets, and only the names of the headers."""

    url: str
    authentication: str
    has_ca: bool
    header_names: list[str]
    cluster_label: str
    cluster_value: str
    read_until: datetime | None
    error: str


def source_of(cluster: Cluster) -> Source | None:
    return cluster.sources.filter(kind=KIND).first()


def status(cluster: Cluster) -> PrometheusStatus | None:
    if (source := source_of(cluster)) is None:
        return None
    config = source.config(Prometheus)
    authentication = "bearer" if config.token else "basic" if config.username else "none"
    return PrometheusStatus(
        config.url,
        authentication,
        bool(config.ca),
        sorted(config.headers),
        config.cluster_label,
        config.cluster_value,
        source.read_at,
        source.error,
    )


@transaction.atomic
def connect(cluster: Cluster, config: Prometheus, *, by: User | None = None) -> Job:
    """Replaces the whole configuration, and starts the back-fill afresh."""
    _require_live(cluster)
    Source.configure(cluster, KIND, config)
    return queue.enqueue(READ_JOB, cluster, by=by)


@transaction.atomic
def disconnect(cluster: Cluster) -> None:
    """The history that it gave stays."""
    cluster.sources.filter(kind=KIND).delete()
    if job := queue.find(READ_JOB, cluster):
        queue.cancel(job)


def start_test(cluster: Cluster, config: Prometheus, *, by: User) -> Job:
    """The job's result lists each metric that we use, with how many series it has."""
    _require_live(cluster)
    return queue.ask(TEST_JOB, cluster, by=by, attachment=msgspec.json.encode(config))


def _require_live(cluster: Cluster) -> None:
    if cluster.origin != Cluster.Origin.LIVE:
        raise InputError(f"{cluster.name} is not a live cluster, so it takes no Prometheus.")


def connection_test_job(run: Run) -> object:
    # Imported here, like the rest of the client: every poll loads this module, and few need urllib3 or numpy.
    from monitoring.sources.prometheus.client import Client
    from monitoring.sources.prometheus.survey import survey

    with Client(msgspec.json.decode(run.attachment, type=Prometheus), timeout=30, retries=0) as client:
        return survey(client, snapshots.latest(run.cluster), int(timezone.now().timestamp()))


def device_activity(cluster: Cluster, snapshot: Snapshot) -> DeviceActivity | None:
    source = source_of(cluster)
    # Until history has been read, nothing has confirmed that these are this cluster's series.
    if source is None or source.read_at is None or snapshot.at is None:
        return None
    from monitoring.sources.prometheus.activity import read_activity
    from monitoring.sources.prometheus.client import Client

    try:
        with Client(source.config(Prometheus), ACTIVITY_TIMEOUT_SECONDS, retries=0) as client:
            return read_activity(
                client, {pod.namespace for pod in snapshot.pods}, int(snapshot.at.timestamp())
            )
    except ExplainedError as error:
        logger.warning("GPU and network activity of %s is unknown: %s", cluster.name, error)
        return None
