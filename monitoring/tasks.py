"""The one Celery task. A message carries only a job's id, so losing or repeating one costs nothing."""

from celery import shared_task

from monitoring.jobs import running


@shared_task  # type: ignore[untyped-decorator]
def run(job_id: int) -> None:
    running.execute(job_id)
