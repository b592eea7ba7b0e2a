"""Writing thousands of rows without building model instances, which is several times faster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from django.db import connection, models

Row = Sequence[Any]


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _adapted(fields: Sequence["models.Field[Any, Any]"], rows: Iterable[Row]) -> Iterator[Row]:
    adapters: dict[str, Callable[[Any], object]] = {
        "JSONField": _as_json,
        "DateTimeField": lru_cache(connection.ops.adapt_datetimefield_value),
    }
    kinds = [field.get_internal_type() for field in fields]
    special = [(index, adapters[kind]) for index, kind in enumerate(kinds) if kind in adapters]
    for row in rows:
        values = list(row)
        for index, adapt in special:
            if values[index] is not None:
                values[index] = adapt(values[index])
        yield values


def _describe(
    model: type[models.Model], names: Sequence[str]
) -> tuple[str, list[str], list["models.Field[Any, Any]"]]:
    by_name = {field.name: field for field in model._meta.fields}
    fields = [by_name[name] for name in names]
    quote = connection.ops.quote_name
    return quote(model._meta.db_table), [quote(str(field.column)) for field in fields], fields


def insert_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[Row]) -> None:
    """Model defaults don't apply, so name every field that can't be null. `rows` must not run queries."""
    table, columns, fields = _describe(model, names)
    target = f"{table} ({', '.join(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in _adapted(fields, rows):
                    copy.write_row(row)
        else:
            placeholders = ", ".join(["%s"] * len(names))
            cursor.executemany(f"INSERT INTO {target} VALUES ({placeholders})", list(_adapted(fields, rows)))


def update_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[Row]) -> None:
    """Each row holds the named fields' values, then the primary key."""
    table, columns, fields = _describe(model, names)
    assignments = ", ".join(f"{column} = %s" for column in columns)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {table} SET {assignments} WHERE id = %s", list(_adapted(fields, rows)))
