"""What endpoints that answer with a file share."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from monitoring.api.base import Endpoint
from recommendations.downloads import FORMS

FORM_PARAMETER = OpenApiParameter("form", str, "path", enum=FORMS)
FILE_RESPONSES = {(200, "text/plain"): OpenApiTypes.STR, (200, "text/csv"): OpenApiTypes.STR}


class DownloadEndpoint(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The path names the format, so a client that accepts only text is not refused."""
        return super().perform_content_negotiation(request, force=True)
