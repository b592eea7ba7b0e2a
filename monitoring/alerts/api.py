"""The digest by API. `me/` switches it on and off."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.alerts.daily import request_copy
from monitoring.alerts.delivery import Message
from monitoring.alerts.digest import compose
from monitoring.api.base import Endpoint
from monitoring.api.jobs import ACCEPTED, accepted
from monitoring.api.schema import schema_of


class Digest(Endpoint):
    @extend_schema(responses={200: schema_of(Message)})
    def get(self, request: Request) -> Response:
        """What your digest would say now."""
        return Response(compose(self.user).as_message())

    @extend_schema(request=None, responses=ACCEPTED)
    def post(self, request: Request) -> Response:
        """Mail yourself a copy now. The daily one still comes."""
        return accepted(request_copy(self.user))


urlpatterns = [path("me/digest/", Digest.as_view(), name="digest")]
