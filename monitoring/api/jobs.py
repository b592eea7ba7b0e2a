"""Slow work answers 202 with a job, which the client reads until it is no longer pending."""

from typing import get_args

from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import RowSerializer, VisibleDetail, VisibleList, VisibleRows
from monitoring.jobs import queue
from monitoring.models import Job
from monitoring.models.job import State
from monitoring.web.access import require, site_admin


class JobSummarySerializer(RowSerializer[Job]):
    cluster = serializers.SlugRelatedField(slug_field="name", read_only=True, allow_null=True)
    state = serializers.ChoiceField(get_args(State))
    pending = serializers.BooleanField(source="is_pending")
    url = serializers.SerializerMethodField()

    class Meta:
        model = Job
        fields = [
            *("id", "url", "kind", "cluster", "state", "pending", "progress", "step", "error"),
            *("due_at", "started_at", "finished_at"),
        ]

    def get_url(self, job: Job) -> str:
        return reverse("api:job", args=[job.pk])


class JobSerializer(JobSummarySerializer):
    result = serializers.SerializerMethodField()

    class Meta(JobSummarySerializer.Meta):
        fields = [*JobSummarySerializer.Meta.fields, "result"]

    @extend_schema_field({"description": "Depends on the kind. Null while the job is pending."})
    def get_result(self, job: Job) -> object:
        return None if job.is_pending else job.result


ACCEPTED = {status.HTTP_202_ACCEPTED: JobSerializer}


def accepted(job: Job) -> Response:
    shown = JobSerializer(job).data
    return Response(shown, status.HTTP_202_ACCEPTED, headers={"Location": shown["url"]})


class JobList(VisibleList[Job]):
    """Recurring and requested work, each with its last run."""

    queryset = Job.objects.defer("result", "arguments").order_by("-pk")
    serializer_class = JobSummarySerializer
    filterset_fields = ["kind"]


class JobDetail(VisibleDetail[Job]):
    """A job's progress, and its result or error once it has ended."""

    queryset = Job.objects.all()
    serializer_class = JobSerializer


class JobCancel(VisibleRows[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Cancel a job that you asked for, or any in a cluster that you administer."""
        job = self.get_object()
        if job.requested_by != self.user:
            if job.cluster:
                require(request, job.cluster, "admin")
            else:
                site_admin(request)
        queue.cancel(job)
        return Response(JobSerializer(job).data)
