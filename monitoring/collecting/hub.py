"""A cluster's optional JupyterHub, which knows when each notebook was last used."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from monitoring.checks.runtimes import RunningRuntime
from monitoring.errors import ExplainedError
from monitoring.kube.pods import Ref
from monitoring.models import Cluster, Source
from monitoring.sources.jupyterhub import Hub, Server, read_activity

KIND = "jupyterhub"
SERVER_NAME = "hub.jupyter.org/servername"


def connect(cluster: Cluster, hub: Hub) -> Source:
    """Stores the address and token. The next sample uses them, and `Source.error` says how that went."""
    cluster.require_pollable()
    return Source.configure(cluster, KIND, hub)


def disconnect(cluster: Cluster) -> None:
    cluster.sources.filter(kind=KIND).delete()


def last_activity(cluster: Cluster, runtimes: Sequence[RunningRuntime]) -> dict[Ref, datetime]:
    """Empty without a hub, or when it fails: notebooks are then judged by their usage alone."""
    sources = cluster.sources.filter(kind=KIND)
    if (source := sources.first()) is None:
        return {}
    try:
        hub = source.config(Hub)
        active = read_activity(hub)
    except ExplainedError as error:
        sources.update(error=str(error))
        return {}
    sources.update(read_at=timezone.now(), error="")
    servers = {
        runtime.ref: server_of(runtime)
        for runtime in runtimes
        if runtime.platform == "jupyterhub" and hub.namespace in ("", runtime.ref.namespace)
    }
    # Two hubs can have users of one name, and then the answer may be about either pod.
    pods_of = Counter(servers.values())
    return {
        ref: active[server] for ref, server in servers.items() if server in active and pods_of[server] == 1
    }


def server_of(runtime: RunningRuntime) -> Server:
    pod = runtime.pods[0]
    return Server(runtime.owner, pod.annotations.get(SERVER_NAME) or pod.labels.get(SERVER_NAME, ""))
