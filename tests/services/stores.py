"""Throw-away PostgreSQL and Redis servers."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.services.processes import LOOPBACK, Process, accepts_connections, find_program, free_port

NO_DURABILITY = ("--fsync=off", "--synchronous_commit=off", "--full_page_writes=off")


@dataclass(frozen=True)
class Postgres:
    port: int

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
    server = Postgres(free_port())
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
        address = ("-h", LOOPBACK, "-p", server.port, "-k", folder)
        options = () if durable else NO_DURABILITY
        with Process(postgres, "-D", folder, *address, *options, user=user, cwd=folder) as process:
            process.wait_until(server.is_ready, "it took connections")
            try:
                yield server
            finally:
                process.child.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave


@contextmanager
def run_redis():
    """Yields the server's URL."""
    program = find_program("redis-server", "apt-get install redis-server")
    port = free_port()
    with Process(program, "--bind", LOOPBACK, "--port", port, "--save", "") as process:
        process.wait_until(lambda: accepts_connections(port), "its port opened")
        yield f"redis://{LOOPBACK}:{port}/0"
