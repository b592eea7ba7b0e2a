"""Throw-away PostgreSQL and Redis servers."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.services.processes import LOOPBACK, Process, accepts_connections, find_program, free_port

NO_DURABILITY = ("--fsync=off", "--synchronous_commit=off", "--full_page_writes=off")


class Store:
    """A server that can be stopped, and started again on its port."""

    def __init__(self, port, *command, **options):
        self.port, self._command, self._options = port, command, options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.process = Process(*self._command, **self._options)
        try:
            self.process.wait_until(self.is_ready, "it took connections")
        except Exception:
            self.stop()
            raise

    def stop(self):
        with self.process:
            self.process.child.send_signal(signal.SIGINT)  # on SIGTERM, PostgreSQL waits for its clients

    def is_ready(self):
        return accepts_connections(self.port)


class Redis(Store):
    def url(self):
        return f"redis://{LOOPBACK}:{self.port}/0"


class Postgres(Store):
    def url(self, database="postgres"):
        return f"postgres://guardrails@{LOOPBACK}:{self.port}/{database}"

    def create_database(self):
        """Returns the URL of a new, empty database."""
        name = f"db_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def is_ready(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


@contextmanager
def run_postgres(*, durable=False):
    debian_folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres = (
        find_program(name, "apt-get install postgresql", debian_folders) for name in ("initdb", "postgres")
    )
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        if user:
            shutil.chown(folder, user)
        create = [
            initdb,
            "--username=guardrails",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run([*create, folder], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        address = ("-h", LOOPBACK, "-p", port, "-k", folder)
        options = () if durable else NO_DURABILITY
        with Postgres(port, postgres, "-D", folder, *address, *options, user=user, cwd=folder) as server:
            yield server


def run_redis():
    program = find_program("redis-server", "apt-get install redis-server")
    port = free_port()
    return Redis(port, program, "--bind", LOOPBACK, "--port", port, "--save", "")
