"""A backup that either database can restore: a zip of rows, and the migrations that shaped them."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import msgspec
from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from monitoring import archives
from monitoring.encryption import decrypt, encrypt
from monitoring.errors import ExplainedError, InputError, naming
from monitoring.kube.resources import MIB
from monitoring.models import Cluster, User

MAX_ROW_BYTES = 256 * MIB

_WRONG_ROWS = (KeyError, TypeError, msgspec.MsgspecError, ValidationError, DataError, IntegrityError)
_MANIFEST = "manifest.json"
_BATCH = 10  # rows in memory at once: a snapshot of 150,000 pods is one of 12 MB


class _Manifest(msgspec.Struct):
    migrations: list[tuple[str, str]]
    columns: dict[str, list[str]]  # by table
    key_check: bytes  # opens only with the key that sealed the credentials


def write_backup(target: IO[bytes]) -> int:
    """One consistent moment of a running installation. Returns the number of rows."""
    models, count = apps.get_models(include_auto_created=True), 0
    columns = {m._meta.db_table: [field.attname for field in m._meta.concrete_fields] for m in models}
    manifest = _Manifest(MigrationExecutor(connection).loader.graph.leaf_nodes(), columns, encrypt(b""))
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, _one_moment():
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
        for model in models:
            table = model._meta.db_table
            with archive.open(f"{table}.jsonl", "w", force_zip64=True) as lines:
                for row in model._base_manager.order_by("pk").values_list(*columns[table]).iterator(_BATCH):
                    lines.write(msgspec.json.encode(row) + b"\n")
                    count += 1
    return count


@contextmanager
def _one_moment() -> Iterator[None]:
    """A reading transaction; Django's would take SQLite's write lock and stall the jobs."""
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ" if postgres else "BEGIN DEFERRED")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def restore_backup(source: IO[bytes], name: str, *, lost_key: bool = False) -> int:
    """Loads the rows into the tables as they were then; the caller migrates onward. Returns their number."""
    with naming(name):
        try:
            with archives.open_zip(source) as archive:
                archives.check_members(archive.infolist(), source.seek(0, os.SEEK_END))
                manifest = msgspec.json.decode(next(_lines(archive, _MANIFEST), b""), type=_Manifest)
                if not lost_key:
                    _require_key(manifest)
                return _load(archive, manifest, _tables_as_of(manifest))
        except InputError:
            raise
        except (*archives.DAMAGE, *_WRONG_ROWS) as error:
            raise InputError(f"not a whole backup ({error})") from None


def _lines(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with io.BufferedReader(archive.open(name)) as lines:  # type: ignore[type-var]
        while line := lines.readline(MAX_ROW_BYTES):
            if len(line) == MAX_ROW_BYTES:
                raise InputError(f"a row of {name} is larger than the limit of {MAX_ROW_BYTES // MIB} MiB")
            yield line


def _require_key(manifest: _Manifest) -> None:
    try:
        decrypt(manifest.key_check)
    except ExplainedError:
        raise InputError(
            "made under another encryption key. Put that key in GUARDRAILS_ENCRYPTION_KEY "
            "(embedded: in encryption.key in the data folder), or pass --lost-key and enter every "
            "credential again."
        ) from None


def _tables_as_of(manifest: _Manifest) -> list[type[Model]]:
    tables = connection.introspection.table_names()
    if Cluster._meta.db_table in tables and (Cluster.objects.exists() or User.objects.count() > 1):
        raise InputError("this database is in use. Restore into a new one, or a new data folder.")
    executor = MigrationExecutor(connection)
    if unknown := [".".join(key) for key in manifest.migrations if key not in executor.loader.graph.nodes]:
        raise InputError(f"made by a later release, or with other settings (it has {unknown[0]}).")
    executor.migrate(list(manifest.migrations))
    then = executor.loader.project_state(list(manifest.migrations)).apps
    return [m for m in then.get_models(include_auto_created=True) if m._meta.db_table in manifest.columns]


@transaction.atomic
def _load(archive: zipfile.ZipFile, manifest: _Manifest, models: list[type[Model]]) -> int:
    operations, count, tables = connection.ops, 0, [model._meta.db_table for model in models]
    operations.execute_sql_flush(operations.sql_flush(no_style(), tables, allow_cascade=True))
    with connection.cursor() as cursor:
        for model in models:
            table, by_name = model._meta.db_table, {f.attname: f for f in model._meta.concrete_fields}
            fields: list[Any] = [by_name[column] for column in manifest.columns[table]]
            names = ", ".join(operations.quote_name(field.column) for field in fields)
            placeholders = ", ".join(["%s"] * len(fields))
            insert = f"INSERT INTO {operations.quote_name(table)} ({names}) VALUES ({placeholders})"
            lines = _lines(archive, f"{table}.jsonl")
            while batch := [_values(fields, line) for line in islice(lines, _BATCH)]:
                cursor.executemany(insert, batch)
                count += len(batch)
        for statement in operations.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return count


def _values(fields: list[Any], line: bytes) -> list[Any]:
    pairs = zip(fields, msgspec.json.decode(line), strict=True)
    return [
        None if value is None else field.get_db_prep_save(field.to_python(value), connection)
        for field, value in pairs
    ]
