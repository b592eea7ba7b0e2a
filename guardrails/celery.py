"""Production's job runner: `celery -A guardrails worker` and `celery -A guardrails beat`."""

from typing import get_args

from celery import Celery
from django.conf import settings

from monitoring.registry import Queue

app = Celery("guardrails", include=["monitoring.tasks"])
app.conf.update(
    broker_url=settings.REDIS_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # Without these, a Redis that vanishes with its machine is waited for forever.
    broker_transport_options={"socket_timeout": 30, "socket_connect_timeout": 10, "socket_keepalive": True},
    task_queues={name: {"exchange": name, "routing_key": name} for name in get_args(Queue)},
    task_default_queue="sample",
    task_ignore_result=True,
    # A message stays in Redis until a process is free, so that an urgent one can still overtake it.
    worker_disable_prefetch=True,
    worker_consumer="guardrails.consumer:Consumer",
    worker_proc_alive_timeout=60,  # on a busy machine, 4 s would kill each new process before it is up
    worker_hijack_root_logger=False,
    worker_max_memory_per_child=500_000,  # KiB; a large poll's memory goes back to the system
    beat_scheduler="guardrails.beat:Scheduler",
)
