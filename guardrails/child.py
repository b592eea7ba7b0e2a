"""What the embedded runner's child processes start from."""

import signal

import django

django.setup()

from monitoring.jobs.running import execute  # noqa: E402


def work(job_id: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the runner's to handle
    execute(job_id)
