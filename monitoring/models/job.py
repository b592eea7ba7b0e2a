"""The job table."""

from typing import Literal

from django.db import models
from django.db.models import Q
from django.utils import timezone

from monitoring.encryption import SealedField
from monitoring.models.accounts import User
from monitoring.models.cluster import Cluster
from monitoring.models.visibility import ClusterWideQuerySet

State = Literal["queued", "running", "done", "failed", "cancelled"]


class JobQuerySet(ClusterWideQuerySet["Job"]):
    def granted(self, user: User) -> Q:
        return super().granted(user) | Q(requested_by=user, once=True)


class Job(models.Model):
    """A piece of work and its last run. Asking again under one key reuses the row."""

    key = models.CharField(max_length=200, unique=True)
    kind = models.CharField(max_length=40)
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, related_name="jobs")
    arguments = models.JSONField(default=dict)
    once = models.BooleanField(default=False)  # one person's question, deleted some time after its answer
    requested_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    awaited = models.BooleanField(default=False)  # a person is waiting, so it goes first

    due_at = models.DateTimeField(null=True, db_index=True)
    sent_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True, db_index=True)
    cancelled = models.BooleanField(default=False)

    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    progress = models.FloatField(default=0)
    step = models.TextField(default="")
    result = models.JSONField(null=True)
    error = models.TextField(default="")
    failures = models.IntegerField(default=0)  # in a row

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key

    @property
    def state(self) -> State:
        if self.lease:
            return "running"
        if self.due_at and (self.due_at <= timezone.now() or not self.finished_at):
            return "queued"
        return "cancelled" if self.cancelled else "failed" if self.error else "done"

    @property
    def is_pending(self) -> bool:
        return self.state in ("queued", "running")


class JobAttachment(models.Model):
    """Input too large or too secret for a job's arguments: encrypted, and deleted when the job ends."""

    job = models.OneToOneField(Job, models.CASCADE, related_name="attachment")
    sealed = SealedField()

    def __str__(self) -> str:
        return f"attachment of job {self.job_id}"
