"""Keeps the list of interactive runtimes, and what has been seen of each, up to the minute."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction
from django.utils.module_loading import import_string

from monitoring import registry
from monitoring.checks import idle_runtime
from monitoring.checks.facts import Activity, DeviceActivity, RuntimeActivity
from monitoring.checks.idleness import IdleSettings, idleness, observe, observe_devices
from monitoring.checks.runtimes import RunningRuntime
from monitoring.collecting import hub
from monitoring.kube.pods import Ref
from monitoring.kube.resources import CPU, MEMORY, NANOCORES_PER_MILLICORE, gpus
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Runtime
from monitoring.models.bulk import insert_rows, update_rows

_DECODER = msgspec.msgpack.Decoder(Activity)


def record(cluster: Cluster, snapshot: Snapshot, known: Mapping[Ref, Activity] | None = None) -> None:
    """Call it with each poll and sample, before the checks. `known` replaces what was seen so far."""
    if not snapshot.knows("Pod"):
        return
    settings, now = cluster.settings_of(idle_runtime.CHECK), snapshot.at
    runtimes = settings.runtimes_in(snapshot)
    # Other servers are asked before the lock is taken.
    reported = hub.last_activity(cluster, runtimes)
    devices = _device_activity(cluster, snapshot) if runtimes else None
    with transaction.atomic():
        cluster.lock()
        stored = _stored(cluster)
        added, changed = [], []
        for runtime in runtimes:
            pk, activity = stored.pop(runtime.ref, (None, Activity()))
            activity = (known or {}).get(runtime.ref, activity)
            # An old answer of the hub is dropped: its user may have been at work since.
            activity = msgspec.structs.replace(activity, reported_at=reported.get(runtime.ref))
            if now:
                activity = observe(activity, runtime, snapshot.usage, now, settings)
                activity = observe_devices(activity, runtime, devices, now, settings)
            row = _description(runtime, snapshot) | _judgement(runtime, activity, now, settings)
            if pk is None:
                added.append(row | {"cluster": cluster.pk, **runtime.ref._asdict()})
            else:
                changed.append((row, pk))
        Runtime.objects.filter(pk__in=[pk for pk, _ in stored.values()]).delete()
        _write(added, changed)


def recorded_activity(cluster: Cluster, snapshot: Snapshot) -> RuntimeActivity:
    return RuntimeActivity({ref: activity for ref, (_, activity) in _stored(cluster).items()})


def _stored(cluster: Cluster) -> dict[Ref, tuple[int | None, Activity]]:
    rows = cluster.runtimes.values_list("namespace", "kind", "name", "pk", "activity")
    return {
        Ref(namespace, kind, name): (pk, _DECODER.decode(blob)) for namespace, kind, name, pk, blob in rows
    }


def _device_activity(cluster: Cluster, snapshot: Snapshot) -> DeviceActivity | None:
    loader = registry.fact_loaders().get(DeviceActivity)
    return import_string(loader)(cluster, snapshot) if loader else None


def _description(runtime: RunningRuntime, snapshot: Snapshot) -> dict[str, Any]:
    readings = [found for pod in runtime.pods if (found := snapshot.usage.pod(pod.namespace, pod.name))]
    # A running pod that uses no memory at all has not been measured.
    complete = len(readings) == len(runtime.pods) and all(reading.memory_bytes for reading in readings)
    return {
        "platform": runtime.platform,
        "category": runtime.category,
        "owner": runtime.owner,
        "pods": [pod.name for pod in runtime.pods],
        "started_at": runtime.started_at,
        "cpu_requested_m": runtime.held.get(CPU, 0),
        "memory_requested_bytes": runtime.held.get(MEMORY, 0),
        "gpus": gpus(runtime.held),
        "cpu_used_m": round(sum(r.cpu_n for r in readings) / NANOCORES_PER_MILLICORE) if complete else None,
        "memory_used_bytes": sum(r.memory_bytes for r in readings) if complete else None,
    }


def _judgement(
    runtime: RunningRuntime, activity: Activity, now: datetime | None, settings: IdleSettings
) -> dict[str, Any]:
    found = idleness(activity, runtime, now, settings)
    return {
        "state": found.state,
        "gpu_activity": found.gpu,
        "idle_since": found.since,
        "idle_seconds": int((now - found.since).total_seconds()) if now and found.since else None,
        "warning_seconds": int(settings.warning_for(runtime).total_seconds()),
        "limit_seconds": int(settings.limit_for(runtime.category).total_seconds()),
        "seen_at": now,
        "activity": msgspec.msgpack.encode(activity),
    }


def _write(added: Sequence[dict[str, Any]], changed: Sequence[tuple[dict[str, Any], int]]) -> None:
    if added:
        insert_rows(Runtime, list(added[0]), [list(row.values()) for row in added])
    if changed:
        update_rows(Runtime, list(changed[0][0]), [[*row.values(), pk] for row, pk in changed])
