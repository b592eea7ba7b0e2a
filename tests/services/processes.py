"""Finding programs, running them as children, and waiting for them."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"


class MissingProgramError(Exception):
    """The message says how to install the program. A test that meets this is skipped."""


def find_program(name, hint, folders=()):
    search_path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    if found := shutil.which(name, path=search_path):
        return found
    raise MissingProgramError(f"{name} is not installed: {hint}")


def free_port():
    """Left in TIME_WAIT: for a minute no parallel test is handed it, but a server may bind it by number."""
    with socket.create_server((LOOPBACK, 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, what, timeout=120):
    """Return the first true value of `condition()`. The timeout only ends a test that has already failed."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}")
        time.sleep(0.1)
    return value


class Process:
    """A child whose output is kept for assertions and failure messages. Options are those of Popen."""

    def __init__(self, *command, **options):
        self.name = Path(command[0]).name
        descriptor, log = tempfile.mkstemp(prefix=f"{self.name}-", suffix=".log")
        self._log = Path(log)
        with open(descriptor, "wb") as output:
            self.child = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._log.unlink(missing_ok=True)

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def wait_until(self, condition, what, timeout=120):
        """Like `wait_until`, but fails as soon as this process ends, and shows its output."""

        def met():
            if self.child.poll() is not None:
                raise RuntimeError(f"{self.name} ended with status {self.child.returncode} before {what}")
            return condition()

        try:
            return wait_until(met, what, timeout)
        except (RuntimeError, TimeoutError) as error:
            error.add_note(self.output[-4000:])
            raise

    def stop(self):
        self.child.terminate()
        try:
            self.child.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()

    def family(self):
        """The ids of this process and its descendants, parents first."""
        found = [self.child.pid] if self.child.poll() is None else []
        for pid in found:
            with suppress(OSError):  # it has just ended
                for listed in Path(f"/proc/{pid}/task").glob("*/children"):
                    with suppress(OSError):
                        found += map(int, listed.read_text().split())
        return found

    def signal_all(self, number, *, spare_parent=False):
        for pid in self.family()[spare_parent:]:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self):
        self.signal_all(signal.SIGKILL)
        self.child.wait()
