"""Poll history, and polling now."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint, RowSerializer, VisibleList
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.collecting.clusters import poll_now
from monitoring.filters import PollFilter
from monitoring.models import Poll


class PollSerializer(RowSerializer[Poll]):
    gaps = serializers.DictField(help_text="The kinds that could not be read, each with its cause.")

    class Meta:
        model = Poll
        fields = ["id", "cluster", "started_at", "seconds", "error", "nodes", "pods", "gaps", "note"]


class PollList(VisibleList[Poll]):
    """Each attempt to read a cluster, the newest first."""

    queryset = Poll.objects.all()
    serializer_class = PollSerializer
    filterset_class = PollFilter


class PollNow(Endpoint):
    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request, cluster: str) -> Response:
        """Poll without waiting for the next turn."""
        return accepted(poll_now(self.cluster("admin"), by=self.user))
