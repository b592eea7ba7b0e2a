"""Adding, testing, changing and removing clusters: what pages, the API and commands all call."""

from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from monitoring.checks.base import Check, Settings
from monitoring.errors import InputError
from monitoring.jobs.queue import ask, enqueue
from monitoring.jobs.running import Run
from monitoring.models import Cluster, Job, User
from monitoring.sources.connection import Connection


def validate_name(name: str) -> None:
    try:
        Cluster._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise InputError(f"Cluster name {name[:70]!r}: {' '.join(error.messages)}") from error


def add(name: str, connection: Connection, *, by: User | None = None) -> Cluster:
    """Its first poll is queued."""
    validate_name(name)
    cluster = Cluster(name=name)
    cluster.connection = connection
    try:
        with transaction.atomic():
            cluster.save()
            enqueue("poll", cluster, by=by)
    except IntegrityError as error:
        raise InputError(f"There is already a cluster named {name}.") from error
    return cluster


def reconnect(cluster: Cluster, connection: Connection, *, by: User | None = None) -> None:
    if cluster.origin != Cluster.Origin.LIVE:
        raise InputError(f"{cluster.name} is not a live cluster, so it takes no credentials.")
    cluster.connection = connection
    cluster.save(update_fields=["credentials"])
    enqueue("poll", cluster, by=by)


def poll_now(cluster: Cluster, *, by: User) -> Job:
    cluster.require_pollable()
    return enqueue("poll", cluster, by=by)


def start_connection_test(connection: Connection, *, by: User) -> Job:
    """The job's result is an `AccessReport`."""
    return ask("test-connection", None, by=by, attachment=msgspec.json.encode(connection))


def connection_test_job(run: Run) -> object:
    from monitoring.sources.access import check_access

    return check_access(msgspec.json.decode(run.attachment, type=Connection))


@transaction.atomic
def configure_check(
    cluster: Cluster, check: Check[Any], settings: Settings, *, by: User | None = None
) -> None:
    """Keeps only what differs from the defaults, so that better defaults reach everyone else."""
    chosen, defaults = (msgspec.json.decode(msgspec.json.encode(s)) for s in (settings, check.settings()))
    cluster.lock()
    cluster.check_settings[check.name] = {
        key: value for key, value in chosen.items() if value != defaults[key]
    }
    cluster.save(update_fields=["check_settings"])
    enqueue("recheck", cluster, by=by)


@transaction.atomic
def remove(cluster: Cluster) -> None:
    cluster.lock()
    cluster.delete()
