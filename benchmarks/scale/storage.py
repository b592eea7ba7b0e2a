"""Copying rows, and what the database takes on disk."""

from django.db import connection
from django.db.models import F

_SIZES = {
    "postgresql": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
    "sqlite": "SELECT tbl_name, SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) GROUP BY tbl_name",
}
_TOTAL = {
    "postgresql": "SELECT pg_database_size(current_database())",
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
}
LARGEST = 6


def copy_rows(rows, **changes):
    """Inserts these rows again, inside the database, with some fields set to expressions."""
    fields = [field for field in rows.model._meta.concrete_fields if not field.primary_key]
    selected = {f"new_{field.name}": changes.get(field.name, F(field.name)) for field in fields}
    sql, parameters = rows.order_by().values(**selected).query.sql_with_params()
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    connection.cursor().execute(f"INSERT INTO {rows.model._meta.db_table} ({columns}) {sql}", parameters)


def print_sizes():
    with connection.cursor() as cursor:
        cursor.execute(_SIZES[connection.vendor])
        tables = sorted(cursor.fetchall(), key=lambda row: -row[1])[:LARGEST]
        cursor.execute(_TOTAL[connection.vendor])
        tables.append(("The whole database", cursor.fetchone()[0]))
    print("\n| Table | MB |\n|---|--:|")
    for name, size in tables:
        print(f"| {name} | {size / 1e6:,.0f} |")
