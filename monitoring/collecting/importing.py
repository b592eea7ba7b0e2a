"""Storing a dump as a cluster."""

import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path, PurePath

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

Upload = tuple[str, bytes]  # a file's name and content

MAX_UPLOAD_BYTES = 256 * 2**20


def import_dump(name: str, paths: Sequence[str], *, at: datetime | None = None) -> Cluster:
    """Importing under the same name again replaces the state, and keeps the history."""
    _check_target(name)
    started_at = timezone.now()
    dump = read_dumps(paths, at=at)
    note = f"{wording.count(dump.files_read, 'file')} read, {dump.files_skipped} skipped"
    with transaction.atomic():
        _check_target(name)
        cluster, _ = Cluster.objects.get_or_create(name=name, origin=Cluster.Origin.IMPORT)
        publish(cluster, dump.snapshot, started_at, note=note)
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
        paths = []
        for index, (name, content) in enumerate(msgspec.msgpack.decode(run.attachment, type=list[Upload])):
            path = Path(folder, str(index), PurePath(name).name.lstrip(".")[-60:] or "dump")
            path.parent.mkdir()
            path.write_bytes(content)
            paths.append(path)
        try:
            cluster = import_dump(run.arguments["name"], [str(path) for path in paths])
        except InputError as error:
            message = str(error)
            for path in paths:
                message = message.replace(str(path), path.name)
            raise InputError(message) from error
    return {"cluster": cluster.name}


def _check_target(name: str) -> None:
    validate_name(name)
    if Cluster.objects.filter(name=name).exclude(origin=Cluster.Origin.IMPORT).exists():
        raise InputError(
            f"There is already a polled cluster named {name}. Import the dump under another name."
        )
