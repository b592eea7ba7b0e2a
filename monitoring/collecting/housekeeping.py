"""Deletes what is past its retention."""

from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db.models import F
from django.utils import timezone

from monitoring.jobs.running import Run
from monitoring.models import Finding, FindingEvent, Job, Poll

POLLS_FOR = timedelta(days=settings.POLL_HISTORY_DAYS)
RESOLVED_FINDINGS_FOR = timedelta(days=settings.RESOLVED_FINDING_DAYS)
ANSWERS_FOR = timedelta(days=7)


def clean_up(run: Run) -> None:
    now = timezone.now()
    # Ages count from each cluster's last poll, so that an imported cluster loses nothing.
    Poll.objects.filter(started_at__lt=F("cluster__polled_at") - POLLS_FOR).delete()
    Finding.objects.filter(resolved_at__lt=F("cluster__polled_at") - RESOLVED_FINDINGS_FOR).delete()
    FindingEvent.objects.filter(at__lt=F("finding__opened_at") - RESOLVED_FINDINGS_FOR).delete()
    Job.objects.filter(once=True, due_at=None, lease=None, finished_at__lt=now - ANSWERS_FOR).delete()
    Session.objects.filter(expire_date__lt=now).delete()
