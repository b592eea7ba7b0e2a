"""Loaded into the workers by benchmarks/fleet.py: writes a line for each job that ran."""

import json
import os
import time

from celery.signals import task_postrun, task_prerun
from django.utils import timezone

from monitoring.models import Job

_current = {}


@task_prerun.connect
def _before(args, **_):
    waiting = Job.objects.filter(pk=args[0], lease=None, due_at__lte=timezone.now())
    _current.update(row=waiting.values("kind", "cluster", "due_at").first(), at=time.time())
    _current.update(cpu=time.process_time())


@task_postrun.connect
def _after(**_):
    row, started = _current["row"], _current["at"]
    line = {"kind": "repeated message", "cluster": None, "late": 0}
    if row:
        line = {"kind": row["kind"], "cluster": row["cluster"], "late": started - row["due_at"].timestamp()}
    line |= {"started": started, "ended": time.time(), "cpu": time.process_time() - _current["cpu"]}
    with open(os.environ["FLEET_RUNS"], "a") as runs:
        runs.write(json.dumps(line) + "\n")
