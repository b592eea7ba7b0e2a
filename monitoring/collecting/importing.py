"""Storing a dump as a cluster."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import msgspec
from django.db import transaction
from django.utils import timezone

from monitoring.collecting.clusters import validate_name
from monitoring.collecting.publish import publish
from monitoring.errors import InputError
from monitoring.jobs.queue import ask
from monitoring.jobs.running import Run
from monitoring.kube import wording
from monitoring.models import Cluster, Job, User
from monitoring.sources.dumps import read_dumps
from monitoring.sources.partial_dumps import doubt_about_pods

Upload = tuple[str, bytes]  # a file's name and content

MAX_UPLOAD_BYTES = 256 * 2**20


def import_dump(
    name: str,
    paths: Sequence[str],
    *,
    at: datetime | None = None,
    names: Mapping[str, str] | None = None,
    confirm: Callable[[], None] = lambda: None,
) -> Cluster:
    """Importing under the same name again replaces the state, and keeps the history."""
    _check_target(name)
    started_at = timezone.now()
    dump = read_dumps(paths, at=at, names=names)
    note = f"{wording.count(dump.files_read, 'file')} read, {dump.files_skipped} skipped"
    if doubt := doubt_about_pods(dump.snapshot):
        note += f". {doubt.removesuffix('.')}"
    with transaction.atomic():
        _check_target(name)
        cluster, _ = Cluster.objects.get_or_create(name=name, origin=Cluster.Origin.IMPORT)
        publish(cluster, dump.snapshot, started_at, note=note, confirm=confirm)
    return cluster


def check_upload_size(size_bytes: int) -> None:
    if size_bytes > MAX_UPLOAD_BYTES:
        raise InputError(
            f"An upload holds at most {wording.memory(MAX_UPLOAD_BYTES)}. "
            "Compress the dump, or use `guardrails cluster import`."
        )


def start_import(name: str, uploads: Sequence[Upload], *, by: User) -> Job:
    """The job's result is `{"cluster": name}`."""
    _check_target(name)
    check_upload_size(sum(len(content) for _, content in uploads))
    return ask("import", None, {"name": name}, by=by, attachment=msgspec.msgpack.encode(uploads))


def import_job(run: Run) -> dict[str, str]:
    run.progress(0.1, "Reading the dump")
    with tempfile.TemporaryDirectory() as folder:
        names = {}
        for index, (name, content) in enumerate(msgspec.msgpack.decode(run.attachment, type=list[Upload])):
            path = Path(folder, str(index))
            path.write_bytes(content)
            names[str(path)] = name[-60:]
        cluster = import_dump(run.arguments["name"], list(names), names=names, confirm=run.confirm)
    return {"cluster": cluster.name}


def _check_target(name: str) -> None:
    validate_name(name)
    if Cluster.objects.filter(name=name).exclude(origin=Cluster.Origin.IMPORT).exists():
        raise InputError(
            f"There is already a polled cluster named {name}. Import the dump under another name."
        )
