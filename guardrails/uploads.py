"""Requests that are too large, refused before they are read."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from monitoring.collecting.importing import MAX_UPLOAD_BYTES
from monitoring.kube.resources import MIB

_LIMITS = (
    f"A form holds at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / MIB:g} MiB of text, and "
    f"{MAX_UPLOAD_BYTES // MIB} MiB in {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files. "
    "Compress what is larger, or use the command line."
)


class LimitedUploads(MemoryFileUploadHandler):
    """Django would write an upload of any size to disk, from anyone, even on the sign-in page."""

    def handle_raw_input(self, *arguments: Any, **named: Any) -> Any:
        _stream, _headers, size, *_ = arguments
        signed_in = self.request and self.request.user.is_authenticated
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE + (MAX_UPLOAD_BYTES if signed_in else 0):
            raise RequestDataTooBig(_LIMITS)
        return super().handle_raw_input(*arguments, **named)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The site's 400 handler."""
    cause = _LIMITS if isinstance(exception, RequestDataTooBig | TooManyFilesSent) else ""
    return HttpResponse(render_to_string("400.html", {"cause": cause}), status=400)
