from monitoring.models import Job
from tests.access import Row


def with_no_job_waiting(world):
    """No worker runs here, which readiness would notice after two minutes."""
    Job.objects.update(due_at=None)
    return {}


ROWS = [Row("healthz", "public"), Row("readyz", "public", with_no_job_waiting), Row("api:metrics", "user")]
