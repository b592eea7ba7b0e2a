"""Fills the product's database with the demo and every answer to it. Run by `guardrails shell`."""

import msgspec
from django.core.management import call_command
from django.utils import timezone

from monitoring.collecting import demo
from monitoring.jobs.running import execute
from monitoring.models import User
from recommendations.actions import gate
from recommendations.actions.requests import parse_request
from recommendations.planners.rightscale.options import Options
from recommendations.rightscaling import DEFAULT, EXPERIMENT, experiments
from recommendations.rightscaling.setups import Setup

# The demo's own searches for cheaper nodes take half a minute, and a narrow one fills the same pages.
NARROW = Setup(options=Options(types=("r6a.8xlarge", "g5.12xlarge"), max_groups=1), window_days=1)


def fill():
    call_command("setup")
    admin, cluster = User.objects.get(), demo.create()
    cluster.jobs.filter(kind=EXPERIMENT).delete()
    cluster.scenarios.create(name=DEFAULT, setup=msgspec.to_builtins(NARROW))
    experiments.queue(cluster, "Large nodes", NARROW, admin)
    run_due_jobs(cluster)
    cluster.jobs.filter(finished_at=None).delete()
    gate.propose(admin, cluster, parse_request({"action": "stagger"}))
    run_due_jobs(cluster)


def run_due_jobs(cluster):
    for job in list(cluster.jobs.filter(due_at__lte=timezone.now()).order_by("pk")):
        execute(job.pk)
        job.refresh_from_db()
        assert not job.error, (job.kind, job.error)
