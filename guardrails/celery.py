"""Production's job runner: `celery -A guardrails worker` and `celery -A guardrails beat`."""

from typing import get_args

from celery import Celery
from django.conf import settings

from monitoring.registry import Queue

TICK_SECONDS = 2

app = Celery("guardrails", include=["monitoring.tasks"])
app.conf.update(
    broker_url=settings.REDIS_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_queues={name: {"exchange": name, "routing_key": name} for name in get_args(Queue)},
    task_default_queue="sample",
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_max_memory_per_child=500_000,  # KiB; a large poll's memory goes back to the system
    beat_schedule={
        "tick": {"task": "monitoring.tasks.tick", "schedule": TICK_SECONDS, "options": {"expires": 30}},
    },
)
