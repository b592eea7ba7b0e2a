"""Making the database ready before a command uses it."""

import fcntl

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from monitoring.accounts.first_admin import create_first_admin
from monitoring.errors import ExplainedError


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _apply_migrations() -> None:
    if _is_behind():
        call_command("migrate", verbosity=0, skip_checks=True)
    create_first_admin()


def migrate() -> None:
    if settings.PRODUCTION:
        _apply_migrations()
        return
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # two commands may start at once
        _apply_migrations()


def prepare() -> None:
    """Production migrates only when told to, since other processes share its database."""
    if not settings.PRODUCTION:
        migrate()
    elif _is_behind():
        raise ExplainedError("The database needs migrating: run `guardrails setup`.")
