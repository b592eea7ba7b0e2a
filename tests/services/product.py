"""Runs the product as its users do: in processes of its own, with a data folder of its own."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import urllib3

from tests.services.processes import LOOPBACK, Process, accepts_connections, free_port

CHECKOUT = Path(__file__).parents[2]
# A developer's own database, mail server and clusters must stay out of reach.
WITHHELD = ("GUARDRAILS_", "DJANGO_", "KUBERNETES_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")


def is_healthy(port):
    url = f"http://{LOOPBACK}:{port}/healthz"
    return accepts_connections(port) and urllib3.request("GET", url, timeout=120).status == 200


class Product(ExitStack):
    """Change `env` or `command` before starting anything. Leaving the `with` block stops every process."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.command = [sys.executable, str(CHECKOUT / "manage.py")]
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD)}
        self.env |= {
            "GUARDRAILS_DATA_DIR": str(folder / "data"),
            "KUBECONFIG": str(folder / "kubeconfig"),
            "PYTHONUNBUFFERED": "1",
        }

    def run(self, *arguments, status=0, stdin=None):
        """Run `guardrails ARGUMENTS` to its end, and check its exit status."""
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def start(self, *command):
        """Start any program in the background, in the product's environment."""
        return self.enter_context(Process(*command, env=self.env, cwd=self.folder))

    def up(self, *arguments):
        """Start `guardrails up`, and return its URL and its process once it is healthy."""
        port = free_port()
        process = self.start(*self.command, "up", "--port", port, *arguments)
        process.wait_until(lambda: is_healthy(port), "it was healthy", timeout=300)
        return f"http://{LOOPBACK}:{port}", process
