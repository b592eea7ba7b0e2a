"""What a Celery worker does when it loses Redis."""

import logging
import os
import signal
import sys
from contextlib import suppress

from celery.worker import consumer

logger = logging.getLogger(__name__)


class Consumer(consumer.Consumer):  # type: ignore[misc]
    def on_connection_error_after_connected(self, error: Exception) -> None:
        """Starts afresh, and waits for Redis. The interrupted jobs run again when their leases end.

        Celery can reconnect in place, but now and then the worker then dies, or answers pings
        while it never takes another message.
        """
        logger.warning("The worker lost Redis, and starts again: %r", error)
        for pid in self.pool.info["processes"]:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
        os.execv(sys.executable, sys.orig_argv)
